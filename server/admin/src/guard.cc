#include "guard.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <optional>

namespace gort::admin {
namespace {

std::string inLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// Without the port, the brackets of an IPv6 address and the dot that may end a DNS name.
std::string bareHostName(std::string_view host) {
  if (host.starts_with('[')) return std::string(host.substr(1, host.find(']') - 1));
  host = host.substr(0, host.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return inLowerCase(host);
}

std::optional<net::Address> asIpAddress(const std::string& name) {
  if (sockaddr_in v4{.sin_family = AF_INET}; inet_pton(AF_INET, name.c_str(), &v4.sin_addr) == 1) {
    return net::Address(reinterpret_cast<const sockaddr&>(v4));
  }
  sockaddr_in6 v6{.sin6_family = AF_INET6};
  if (inet_pton(AF_INET6, name.c_str(), &v6.sin6_addr) != 1) return std::nullopt;
  return net::Address(reinterpret_cast<const sockaddr&>(v6));
}

/// Whether another site's page made the request, other than by a link to the dashboard.
bool isCrossSite(const http::Request& request) {
  const std::string_view site = request.header("Sec-Fetch-Site").value_or("none");
  if (site == "none" || site == "same-origin") return false;
  return request.path() != "/" || request.header("Sec-Fetch-Dest") != "document";
}

}  // namespace

Guard::Guard(const std::vector<std::string>& hosts, bool loopbackOnly)
    : loopbackOnly_(loopbackOnly) {
  for (const std::string& host : hosts) names_.push_back(bareHostName(host));
}

http::Handler Guard::around(http::Handler handler, Audience audience) const {
  return [guard = *this, handler = std::move(handler), audience](const http::Request& request,
                                                                 http::Response& response) {
    guard.check(request, audience);
    response.header("Cache-Control", "no-store").header("X-Content-Type-Options", "nosniff");
    handler(request, response);
  };
}

void Guard::check(const http::Request& request, Audience audience) const {
  // No browser leaves Host out.
  const std::string host = inLowerCase(request.host().empty() ? "localhost" : request.host());
  if (const std::string name = bareHostName(host); !isOurs(name, audience)) {
    throw http::Error(
        403, "Host \"" + name +
                 "\" is foreign; Options::hosts (gort-echo: --admin-host) allows other names");
  }
  if (const auto header = request.header("Origin")) {
    const std::string origin = inLowerCase(*header);
    if (origin != "http://" + host && origin != "https://" + host) {
      throw http::Error(403, "Origin \"" + origin + "\" is foreign: it does not match Host");
    }
  }
  if (isCrossSite(request)) throw http::Error(403, "another site's page made this request");
}

bool Guard::isOurs(const std::string& name, Audience audience) const {
  if (std::ranges::find(names_, name) != names_.end()) return true;
  if (const auto address = asIpAddress(name)) {
    return !loopbackOnly_ || address->isLoopback() || name == "0.0.0.0";
  }
  // A site on the Internet has no name without a dot.
  return audience == Audience::kMonitors && (!loopbackOnly_ || name.find('.') == std::string::npos);
}

}  // namespace gort::admin
