// How long the G that a P has chosen may run, and when sysmon must look at it.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// `now` may be 0 for kOrdinary.
void beginSlice(Sched& sched, P& p, G& g, Lane lane, Nanos now) noexcept;

/// How much of `time` in the P's slice was a newly long turn, joined to a first slice.
Nanos joinedPart(const Policy& policy, const P& p, Nanos time) noexcept;

}  // namespace gort::detail
