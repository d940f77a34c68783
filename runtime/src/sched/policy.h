// Options, in the form that the scheduler uses, with the times that follow from them.
#pragma once

#include <gort/internal/nanos.h>
#include <gort/run.h>

#include "base/atomics.h"
#include "sched/share.h"

namespace gort::detail {

struct Policy {
  explicit Policy(const Options& options) noexcept
      : preempt(options.preempt),
        handoff(options.handoff),
        timeSlice(options.timeSlice.count()),
        firstSlice(std::min(options.firstSlice.count(), timeSlice)),
        probation(std::min(5 * firstSlice, timeSlice)) {}

  // These two may change between any two reads. Every mode serves every lane, so a G that was
  // queued under one is not stranded by the next.
  Relaxed<Preempt> preempt;
  Relaxed<bool> handoff;
  const Nanos timeSlice;
  const Nanos firstSlice;
  const Nanos probation;  ///< The turn of a G in kNewlyLong.

  bool preempts() const noexcept { return preempt != Preempt::kOff; }
  bool signals() const noexcept { return preempt >= Preempt::kGo; }
  bool demand() const noexcept { return preempt == Preempt::kDemand; }
  Lane wokenLane() const noexcept { return demand() ? kWoken : kOrdinary; }

  /// What running `lane` for `time` owes to the lanes below: 3/8 for woken Gs, which leaves 27% of
  /// a flooded P to the rest; and as much again between the others.
  static constexpr Nanos owed(int lane, Nanos time) noexcept {
    return lane == kWoken ? time * 3 / 8 : time;
  }
  /// Long enough to be worth a preemption, short enough for the lane that waits it out.
  Nanos quantum(int lane) const noexcept {
    return std::max(firstSlice * 5 / 2, lane == kWoken ? 0 : timeSlice / 5);
  }
};

}  // namespace gort::detail
