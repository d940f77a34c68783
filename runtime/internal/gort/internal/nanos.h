// Time inside the runtime: nanoseconds on gort::Clock.
#pragma once

#include <gort/deadline.h>

#include <cstdint>
#include <limits>

namespace gort::detail {

using Nanos = std::int64_t;

inline constexpr Nanos kMicro = 1'000;
inline constexpr Nanos kMilli = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

/// Positive, so that 0 is free to mean "none".
inline Nanos toNanos(Clock::time_point at) noexcept {
  return std::max<Nanos>(at.time_since_epoch().count(), 1);
}

}  // namespace gort::detail
