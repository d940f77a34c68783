// Parameters with limits. A bad one throws http::Error 400, naming it and what it takes.
#pragma once

#include <gort/http.h>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gort::http::detail {

inline constexpr std::chrono::seconds kLongestWait{600};

/// A parameter as the client wrote it, from the query or the path.
struct Argument {
  std::string_view name;
  std::string_view text;

  std::uint64_t count(std::uint64_t min, std::uint64_t max) const;
  /// Bytes: 512, 64k or 16MiB.
  std::uint64_t size(std::uint64_t min, std::uint64_t max) const;
  /// Seconds, or units as in Go: 1.5, 250ms or 1m30s.
  std::chrono::nanoseconds duration(std::chrono::seconds max = kLongestWait) const;
  int status() const;
  /// From 0 to 1.
  double fraction() const;
  /// 0, 1, false or true.
  bool flag() const;

  [[noreturn]] void reject(std::string_view expected) const;
};

template <class Number>
std::optional<Number> toNumber(std::string_view text) noexcept {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

/// What Argument::duration() and size() read, before any limit.
std::optional<double> toNanoseconds(std::string_view text) noexcept;
std::optional<double> toBytes(std::string_view text) noexcept;

}  // namespace gort::http::detail
