#include "url.h"

#include <strings.h>
#include <uriparser/Uri.h>

#include <charconv>
#include <cstdint>
#include <memory>
#include <stdexcept>

namespace gort::load {
namespace {

std::string textOf(const UriTextRangeA& range) {
  return range.first != nullptr ? std::string(range.first, range.afterLast) : std::string();
}

bool isPort(const std::string& digits) {
  std::uint16_t port = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  return port != 0;
}

}  // namespace

Url parseUrl(const std::string& text) {
  const auto bad = [&](const std::string& cause) {
    return std::invalid_argument("bad URL '" + text + "': " + cause);
  };
  const bool hasScheme = text.find("://") < text.find('/');
  const std::string full = hasScheme ? text : "http://" + text;

  UriUriA uri;
  const char* stop = nullptr;
  if (uriParseSingleUriA(&uri, full.c_str(), &stop) != URI_SUCCESS) {
    throw bad(stop != nullptr && *stop != '\0' ? "cannot read it from '" + std::string(stop) + "'"
                                               : "it ends too soon");
  }
  const std::unique_ptr<UriUriA, decltype(&uriFreeUriMembersA)> owner(&uri, uriFreeUriMembersA);

  if (::strcasecmp(textOf(uri.scheme).c_str(), "http") != 0) throw bad("only http:// is supported");
  if (uri.userInfo.first != nullptr) throw bad("give credentials with -H 'Authorization: ...'");

  Url url{.host = textOf(uri.hostText), .port = textOf(uri.portText)};
  if (url.host.empty()) throw bad("it names no host");
  url.authority = uri.hostData.ip6 != nullptr ? "[" + url.host + "]" : url.host;
  if (url.port.empty()) {
    url.port = "80";
  } else if (isPort(url.port)) {
    url.authority += ":" + url.port;
  } else {
    throw bad("the port must be from 1 to 65535");
  }

  for (const UriPathSegmentA* part = uri.pathHead; part != nullptr; part = part->next) {
    url.path += '/' + textOf(part->text);
  }
  if (url.path.empty()) url.path.push_back('/');
  url.target = uri.query.first != nullptr ? url.path + "?" + textOf(uri.query) : url.path;
  return url;
}

bool sameServer(const Url& one, const Url& other) {
  return ::strcasecmp(one.host.c_str(), other.host.c_str()) == 0 &&
         std::stoi(one.port) == std::stoi(other.port);
}

}  // namespace gort::load
