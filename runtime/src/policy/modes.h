// The settings that a decision depends on, as of one moment.
#pragma once

#include "policy/levels.h"

namespace gort::detail {

struct Modes {
  Preempt preempt = Preempt::kDemand;
  bool handoff = true;
  Slices slices;

  constexpr bool preempts() const noexcept { return preempt != Preempt::kOff; }
  constexpr bool signals() const noexcept { return preempt >= Preempt::kGo; }
  constexpr bool demand() const noexcept { return preempt == Preempt::kDemand; }

  /// The other modes have one level, whose turns are whole time slices.
  constexpr Slices turns() const noexcept {
    return demand() ? slices : Slices{slices.full, slices.full};
  }
};

}  // namespace gort::detail
