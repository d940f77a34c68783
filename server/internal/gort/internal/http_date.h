// The dates of RFC 9110, section 5.6.7. Unlike gmtime and timegm, these take no lock.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>

namespace gort::http::detail {

/// `Sun, 06 Nov 1994 08:49:37 GMT`, padded with NULs to whole words.
using DateText = std::array<char, 32>;
inline constexpr std::size_t kDateSize = 29;

DateText formatDate(std::chrono::sys_seconds time) noexcept;

/// Reads the form above and the two obsolete ones.
std::optional<std::chrono::sys_seconds> parseDate(std::string_view text);

}  // namespace gort::http::detail
