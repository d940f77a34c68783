#include "location.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>

#include "encoding.h"

namespace gort::handlers {
namespace {

using http::detail::equalsIgnoreCase;

// A browser takes a backslash for a slash, and leaves out tabs and line ends.
bool isPlainInUrl(char c) noexcept {
  return c != ' ' && c != '\\' && http::detail::isAscii(c) && !http::detail::isControl(c);
}

std::string_view withoutPort(std::string_view authority) noexcept {
  return authority.substr(
      0, authority.find(':', authority.starts_with('[') ? authority.find(']') : 0));
}

bool covers(std::string_view allowed, std::string_view host) noexcept {
  if (allowed.starts_with("*.")) {
    allowed.remove_prefix(1);
    host.remove_prefix(host.size() - std::min(host.size(), allowed.size()));
  }
  return equalsIgnoreCase(allowed, host);
}

bool staysWithin(std::string_view url, std::string_view own, const Site& site) {
  constexpr http::detail::AlnumAnd kSchemeChars("+-.");
  const std::string_view scheme = url.substr(0, kSchemeChars.prefix(url));
  if (url.substr(scheme.size()).starts_with(':')) {
    if (!equalsIgnoreCase(scheme, "http") && !equalsIgnoreCase(scheme, "https")) return false;
    url.remove_prefix(scheme.size() + 1);
  } else if (!url.starts_with("//")) {
    return true;
  }
  if (!url.starts_with("//")) return false;  // `https:other` is a host to a page that came by http
  url.remove_prefix(2);
  url = url.substr(0, url.find_first_of("/?#"));
  const std::string_view host = withoutPort(url.substr(url.rfind('@') + 1));  // npos + 1 is 0
  const auto isCovered = [host](std::string_view allowed) { return covers(allowed, host); };
  return !host.empty() &&
         (equalsIgnoreCase(host, own) || std::ranges::any_of(site.redirectHosts, isCovered));
}

}  // namespace

std::string checkedLocation(std::string_view url, const http::Request& request, const Site& site) {
  std::string location = percentEncoded(http::detail::trimmed(url), isPlainInUrl);
  if (std::ranges::count(site.redirectHosts, "*") == 0 &&
      !staysWithin(location, withoutPort(request.host()), site)) {
    throw http::Error(403,
                      "a redirect may not lead to another site, unless --redirect-hosts names it");
  }
  return location;
}

}  // namespace gort::handlers
