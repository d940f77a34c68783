// Whether the Gs that wait on a P are worth waking another for.
//
// Waking a thread costs more CPU than serving an echo, and the thread often comes after the work
// has gone. So while traffic is heavy and runs are short, few Ps serve large batches.
#pragma once

#include <gort/internal/nanos.h>

#include <algorithm>
#include <cstdint>

namespace gort::detail {

/// So much work must wait: about ten times what a wake-up costs.
inline constexpr Nanos kWorthAWakeUp = 100 * kMicro;

/// A P whose turn is younger than this is taken to be serving short requests, and to poll soon.
inline constexpr Nanos kYoungTurn = 100 * kMicro;

/// sysmon makes up for a wake-up that was left out in error, so none is unless it checks this
/// often.
inline constexpr Nanos kLongestPutOff = 5 * kMilli;

/// What a P's next run is expected to take, after one of `run`. It rises at once and falls slowly,
/// since a needless wake-up costs less than a missing one.
constexpr Nanos usualRunAfter(Nanos usual, Nanos run) noexcept {
  return std::max(usual + (run - usual) / 8, run / 2);
}

constexpr bool isWorthAWakeUp(std::uint32_t waiting, Nanos usualRun) noexcept {
  return waiting * usualRun >= kWorthAWakeUp;
}

}  // namespace gort::detail
