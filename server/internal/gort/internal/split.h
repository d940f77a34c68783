// Takes text apart without copying it.
#pragma once

#include <algorithm>
#include <string_view>

namespace gort::http::detail {

/// Takes what precedes the first separator off `text`, and the separator too.
constexpr std::string_view takeUntil(std::string_view& text, char separator) noexcept {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

/// Without white space at either end.
constexpr std::string_view trimmed(std::string_view text) noexcept {
  const auto isSpace = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

/// What precedes the first separator, trimmed.
constexpr std::string_view firstItem(std::string_view list, char separator) noexcept {
  return trimmed(takeUntil(list, separator));
}

}  // namespace gort::http::detail
