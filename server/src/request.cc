#include <gort/http.h>

#include <algorithm>

#include "message.h"
#include "text.h"

namespace gort::http {
namespace {

/// Takes what precedes the first separator off `text`, and the separator too.
std::string_view cut(std::string_view& text, char separator) noexcept {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

std::optional<std::string> decodeQueryPart(std::string_view text) {
  std::string decoded(text.size(), '\0');
  const auto size = detail::percentDecode(text, detail::Plus::kIsSpace, decoded.data());
  if (!size) return std::nullopt;
  decoded.resize(*size);
  return decoded;
}

}  // namespace

std::string_view Request::method() const noexcept { return message_.method; }
std::string_view Request::target() const noexcept { return message_.target; }
std::string_view Request::path() const noexcept { return message_.path; }
std::string_view Request::query() const noexcept { return message_.query; }
std::span<const Header> Request::headers() const noexcept { return message_.headers; }
std::string_view Request::head() const noexcept { return message_.head; }
std::string_view Request::body() const noexcept { return message_.body; }
net::Address Request::peer() const noexcept { return conn_.peerAddress(); }

std::optional<std::string> Request::param(std::string_view name) const {
  for (std::string_view rest = message_.query; !rest.empty();) {
    std::string_view pair = cut(rest, '&');
    if (decodeQueryPart(cut(pair, '=')) != name) continue;
    if (auto value = decodeQueryPart(pair)) return value;
    throw Error(400, std::string(name) + " has a broken percent escape");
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
