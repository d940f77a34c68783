// The lanes that runnable Gs wait in, and how one lane is kept from starving those below it.
// Only Preempt::kDemand uses more than kOrdinary.
#pragma once

#include <gort/internal/nanos.h>

#include <algorithm>
#include <cstdint>

namespace gort::detail {

/// In order of priority.
enum Lane : std::uint8_t {
  kWoken,      ///< Ready from I/O, a timer, a blocking call or a plain thread.
  kOrdinary,   ///< Started or woken by a goroutine, or yielding.
  kNewlyLong,  ///< Preempted once. A job that is only slightly long need not queue behind hogs.
  kLong,       ///< Taking turns of a whole time slice.
};
inline constexpr int kLanes = 4;

/// A set of lanes, one bit each.
using Lanes = unsigned;
constexpr Lanes bit(int lane) { return 1U << lane; }
constexpr Lanes below(int lane) { return bit(kLanes) - bit(lane + 1); }

/// What one lane of one P owes to the lanes below it. The debt grows while the lane runs and they
/// wait. Once it reaches a quantum it is their turn, until it is paid.
class Share {
 public:
  bool isTheirTurn() const noexcept { return theirTurn_; }
  Nanos debt() const noexcept { return debt_; }

  void owe(Nanos time, Nanos quantum) noexcept {
    debt_ = std::min(debt_ + time, 2 * quantum);
    if (debt_ >= quantum) theirTurn_ = true;
  }
  void pay(Nanos time) noexcept {
    debt_ -= time;
    if (debt_ <= 0) forget();
  }
  void forget() noexcept { *this = {}; }

 private:
  Nanos debt_ = 0;
  bool theirTurn_ = false;
};

}  // namespace gort::detail
