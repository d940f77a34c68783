// Our own bugs, and misuse that cannot be reported as an error, abort in every build.
#pragma once

#include <string_view>

namespace gort::detail {

/// Takes no lock and allocates nothing.
[[noreturn, gnu::cold]] void fatal(std::string_view message) noexcept;

}  // namespace gort::detail

#define GORT_CHECK(condition, message) \
  (__builtin_expect(!!(condition), 1) ? void() : ::gort::detail::fatal(message))
