// Options, in the form that the scheduler uses, with the times that follow from them.
#pragma once

#include <gort/internal/nanos.h>
#include <gort/run.h>

#include "sched/share.h"

namespace gort::detail {

struct Policy {
  constexpr explicit Policy(const Options& options) noexcept
      : preempts(options.preempt != Preempt::kOff),
        signals(options.preempt == Preempt::kGo || options.preempt == Preempt::kDemand),
        demand(options.preempt == Preempt::kDemand),
        handoff(options.handoff),
        timeSlice(options.timeSlice.count()),
        firstSlice(std::min(options.firstSlice.count(), timeSlice)),
        probation(std::min(5 * firstSlice, timeSlice)) {}

  bool preempts;
  bool signals;
  bool demand;
  bool handoff;
  Nanos timeSlice;
  Nanos firstSlice;
  Nanos probation;  ///< The turn of a G in kNewlyLong.

  constexpr Lane wokenLane() const noexcept { return demand ? kWoken : kOrdinary; }

  /// What running `lane` for `time` owes to the lanes below: 3/8 for woken Gs, which leaves 27% of
  /// a flooded P to the rest; and as much again between the others.
  static constexpr Nanos owed(int lane, Nanos time) noexcept {
    return lane == kWoken ? time * 3 / 8 : time;
  }
  /// Long enough to be worth a preemption, short enough for the lane that waits it out.
  constexpr Nanos quantum(int lane) const noexcept {
    return std::max(firstSlice * 5 / 2, lane == kWoken ? 0 : timeSlice / 5);
  }
};

}  // namespace gort::detail
