// Taking work from other Ps: half a ring, their due timers, and at last their `runnext`.
// Go counterpart: stealWork.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// Returns true if the M should try its own P again. The caller keeps `chain`, at first null, from
/// one call to the next.
bool stealWork(M& m, const P*& chain) noexcept;

}  // namespace gort::detail
