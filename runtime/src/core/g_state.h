#pragma once

#include <cstdint>

namespace gort::detail {

enum class GState : std::uint8_t {
  kDead,
  kRunnable,  ///< Held Gs too.
  kRunning,   ///< With or without a P: see Mode.
  kWaiting,
  kTrimming,  ///< Waiting, while the housekeeper gives back the unused part of its stack.
};

constexpr bool mayBecome(GState from, GState to) {
  using enum GState;
  switch (from) {
    case kDead:
      return to == kRunnable;
    case kRunnable:
      return to == kRunning;
    case kRunning:
      return to == kRunnable || to == kWaiting || to == kDead;
    case kWaiting:
      return to == kRunnable || to == kTrimming;
    case kTrimming:
      return to == kWaiting;
  }
  return false;
}
static_assert(!mayBecome(GState::kWaiting, GState::kRunning), "a wake-up goes through kRunnable");

}  // namespace gort::detail
