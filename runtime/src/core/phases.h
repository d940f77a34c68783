// Where a goroutine's wall time has gone, while it has a UsageMeter.
#pragma once

#include <gort/internal/nanos.h>

#include <array>

namespace gort::detail {

enum class Phase : std::uint8_t { kRunning, kQueued, kPreempted, kBlocked, kParked };

class Phases {
 public:
  /// For a G that is running.
  void begin(Nanos now) noexcept { *this = {}, since_ = now; }

  void enter(Phase next, Nanos now) noexcept {
    spent_[static_cast<int>(current_)] += now - since_;
    current_ = next;
    since_ = now;
  }

  /// Up to the last enter().
  std::chrono::nanoseconds spent(Phase phase) const noexcept {
    return std::chrono::nanoseconds(spent_[static_cast<int>(phase)]);
  }

 private:
  std::array<Nanos, 5> spent_{};
  Nanos since_ = 0;
  Phase current_ = Phase::kRunning;
};

}  // namespace gort::detail
