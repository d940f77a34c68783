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
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// What precedes the first separator, trimmed.
constexpr std::string_view firstItem(std::string_view list, char separator) noexcept {
  return trimmed(takeUntil(list, separator));
}

}  // namespace gort::http::detail
