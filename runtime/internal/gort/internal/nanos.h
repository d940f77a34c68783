// Time inside the runtime: nanoseconds on gort::Clock.
#pragma once

#include <gort/deadline.h>

#include <cstdint>
#include <ctime>
#include <limits>

namespace gort::detail {

using Nanos = std::int64_t;

inline constexpr Nanos kMicro = 1'000;
inline constexpr Nanos kMilli = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

inline Nanos readClock(clockid_t clock) noexcept {
  timespec now{};
  ::clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

inline Nanos nanotime() noexcept { return readClock(CLOCK_MONOTONIC); }

/// Up to a kernel tick behind nanotime(), and several times cheaper.
inline Nanos coarseTime() noexcept { return readClock(CLOCK_MONOTONIC_COARSE); }

/// Positive, so that 0 is free to mean "none".
inline Nanos toNanos(Clock::time_point at) noexcept {
  return std::max<Nanos>(at.time_since_epoch().count(), 1);
}

inline timespec toTimespec(Nanos time) noexcept { return {time / kSecond, time % kSecond}; }

}  // namespace gort::detail
