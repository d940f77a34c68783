#include "message.h"

#include <gort/internal/http_text.h>

#include <algorithm>

namespace gort::http::detail {
namespace {

constexpr AlnumAnd kHostChars("-._~%!$&'()*+,;=");
constexpr AlnumAnd kAddressChars(":.%-_~");

/// What follows `http://` or `https://`; empty for any other target.
std::string_view afterScheme(std::string_view target) noexcept {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (equalsIgnoreCase(target.substr(0, scheme.size()), scheme)) {
      return target.substr(scheme.size());
    }
  }
  return {};
}

}  // namespace

Refusal overLimit(int status, std::string_view what, std::size_t limit) {
  return {status, std::string(what) + " is over the limit of " + std::to_string(limit) + " bytes"};
}

bool isValidHost(std::string_view host) noexcept {
  if (host.starts_with('[')) {
    const std::size_t size = kAddressChars.prefix(host.substr(1));
    if (size == 0 || !host.substr(1 + size).starts_with(']')) return false;
    host.remove_prefix(size + 2);
  } else {
    host.remove_prefix(kHostChars.prefix(host));
  }
  return host.empty() || (host[0] == ':' && std::all_of(host.begin() + 1, host.end(),
                                                        [](char c) { return isDigit(c); }));
}

bool listsOption(std::string_view list, std::string_view option) noexcept {
  while (!list.empty()) {
    const std::size_t size = std::min(list.find_first_of(", \t"), list.size());
    if (size > 0 && equalsIgnoreCase(list.substr(0, size), option)) return true;
    list.remove_prefix(std::min(size + 1, list.size()));
  }
  return false;
}

bool offersUpgrade(const Message& message, std::string_view protocol) noexcept {
  const auto lists = [&](std::string_view name, std::string_view option) {
    return std::any_of(message.headers.begin(), message.headers.end(), [&](const Header& header) {
      return equalsIgnoreCase(header.name, name) && listsOption(header.value, option);
    });
  };
  return message.version == Version::k11 && lists("connection", "upgrade") &&
         lists("upgrade", protocol);
}

std::string_view authorityOf(std::string_view target) noexcept {
  const std::string_view rest = afterScheme(target);
  return rest.substr(0, rest.find_first_of("/?#"));
}

TargetParts splitTarget(std::string_view target) noexcept {
  if (!target.starts_with('/') && target != "*") {
    target = afterScheme(target).substr(authorityOf(target).size());
  }
  std::size_t end = 0;
  while (end < target.size() && target[end] != '?' && target[end] != '#') ++end;
  TargetParts parts{end == 0 ? "/" : target.substr(0, end), {}};
  if (end < target.size() && target[end] == '?') {
    parts.query = target.substr(end + 1);
    parts.query = parts.query.substr(0, parts.query.find('#'));
  }
  return parts;
}

}  // namespace gort::http::detail
