#pragma once

#include <string>

namespace gort::load {

struct Url {
  std::string host;       ///< Without the brackets of an IPv6 address.
  std::string port;       ///< "80" if the URL names none.
  std::string authority;  ///< The value for the Host header.
  std::string path;
  std::string target;  ///< The path with its query.
};

/// Reads an http:// URL; the scheme may be left out. Throws std::invalid_argument.
Url parseUrl(const std::string& text);

/// Compares the names as written: it resolves nothing.
bool sameServer(const Url& one, const Url& other);

}  // namespace gort::load
