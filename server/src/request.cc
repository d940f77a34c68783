#include <gort/http.h>
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include "head_rules.h"
#include "message.h"
#include "transport.h"

namespace gort::http {
namespace {

using detail::takeUntil;

std::optional<std::string> decodeQueryPart(std::string_view text) {
  std::string decoded(text.size(), '\0');
  const auto size = detail::percentDecode(text, detail::Plus::kIsSpace, decoded.data());
  if (!size) return std::nullopt;
  decoded.resize(*size);
  return decoded;
}

[[noreturn]] void rejectParam(std::string_view name) {
  constexpr std::size_t kLongestShown = 100;
  throw Error(400, std::string(name.substr(0, kLongestShown)) + " has a broken percent escape");
}

}  // namespace

std::vector<Param> parseForm(std::string_view text) {
  std::vector<Param> params;
  while (!text.empty()) {
    std::string_view pair = takeUntil(text, '&');
    if (pair.empty()) continue;
    if (params.size() == detail::kMostParams) {
      throw Error(400, "more than " + std::to_string(detail::kMostParams) + " parameters");
    }
    const std::string_view rawName = takeUntil(pair, '=');
    auto name = decodeQueryPart(rawName);
    auto value = decodeQueryPart(pair);
    if (!name || !value) rejectParam(rawName);
    params.push_back({std::move(*name), std::move(*value)});
  }
  return params;
}

std::string_view Request::method() const noexcept { return message_.method; }
std::string_view Request::target() const noexcept { return message_.target; }
std::string_view Request::path() const noexcept { return message_.path; }
std::string_view Request::query() const noexcept { return message_.query; }
std::span<const Header> Request::headers() const noexcept { return message_.headers; }
std::string_view Request::head() const noexcept { return message_.head; }
std::string_view Request::body() const noexcept { return message_.body; }
net::Address Request::peer() const noexcept { return transport_.socket().peerAddress(); }
bool Request::secure() const noexcept { return transport_.secure(); }
std::vector<Param> Request::params() const { return parseForm(message_.query); }

std::string_view Request::version() const noexcept { return message_.version(); }

std::string_view Request::host() const noexcept {
  const std::string_view authority = detail::authorityOf(message_.target);
  return authority.empty() ? header("host").value_or("") : authority;
}

bool Request::offersUpgrade(std::string_view protocol) const noexcept {
  return detail::offersUpgrade(message_, protocol);
}

std::optional<std::string> Request::param(std::string_view name) const {
  for (std::string_view rest = message_.query; !rest.empty();) {
    std::string_view pair = takeUntil(rest, '&');
    if (decodeQueryPart(takeUntil(pair, '=')) != name) continue;
    if (auto value = decodeQueryPart(pair)) return value;
    rejectParam(name);
  }
  return std::nullopt;
}

std::optional<std::string_view> Request::header(std::string_view name) const noexcept {
  for (const Header& field : message_.headers) {
    if (detail::equalsIgnoreCase(field.name, name)) return field.value;
  }
  return std::nullopt;
}

}  // namespace gort::http
