#pragma once

#include <chrono>

namespace gort::load {

using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC, which the timerfd shares
using Instant = Clock::time_point;
using Duration = std::chrono::nanoseconds;

constexpr double toSeconds(Duration span) { return std::chrono::duration<double>(span).count(); }

constexpr Duration fromSeconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace gort::load
