#pragma once

#include <string>

namespace gort::load {

struct Url {
  bool secure = false;
  std::string host;       ///< In ASCII, and without the brackets of an IPv6 address.
  std::string port;       ///< The scheme's if the URL names none.
  std::string authority;  ///< The value for the Host header.
  std::string path;
  std::string target;       ///< The path with its query.
  std::string credentials;  ///< `user:password`, or empty. No report shows them.

  std::string scheme() const { return secure ? "https" : "http"; }
  std::string site() const { return scheme() + "://" + authority; }
};

/// Reads an http:// or https:// URL as curl would; the first may be left out.
/// Throws std::invalid_argument.
Url parseUrl(const std::string& text);

/// Compares the names as written: it resolves nothing.
bool sameServer(const Url& one, const Url& other);

}  // namespace gort::load
