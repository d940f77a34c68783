// Options, in the form that the scheduler uses.
#pragma once

#include "base/atomics.h"
#include "policy/levels.h"

namespace gort::detail {

struct Policy {
  explicit Policy(const Options& options) noexcept
      : preempt(options.preempt),
        handoff(options.handoff),
        slices{std::min(options.firstSlice, options.timeSlice).count(), options.timeSlice.count()} {
  }

  // These two may change between any two reads. Every mode serves every level, so a G that was
  // queued under one is not stranded by the next.
  Relaxed<Preempt> preempt;
  Relaxed<bool> handoff;
  const Slices slices;

  bool preempts() const noexcept { return preempt != Preempt::kOff; }
  bool signals() const noexcept { return preempt >= Preempt::kGo; }
  bool demand() const noexcept { return preempt == Preempt::kDemand; }

  /// The other modes have one level, whose turns are whole time slices.
  Slices turns() const noexcept { return demand() ? slices : Slices{slices.full, slices.full}; }
};

}  // namespace gort::detail
