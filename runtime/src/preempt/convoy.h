// A G that is held while it owns a lock stops every G that wants the lock. Were those to lose their
// Ps, they would all wake at the unlock and crowd the core with threads that nothing schedules.
// So a G found waiting for a lock is held too, and the owner runs first, briefly.
//
// A pthread mutex names its owner. For malloc's locks the guess is the G held last, and for a while
// after any lock wait, a turn that ends inside libc runs on a little.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// How long after a lock wait sysmon goes on looking out for the next.
inline constexpr Nanos kConvoyFor = 1000 * kMilli;

/// How often in a row a G is held for a lock that it does not get. After that it just loses its P.
inline constexpr int kMaxLockWaits = 4;

/// Queues a G that is being held on `p`, according to `p.lockWaits` and `p.lockOwner`.
void queueLockWaiter(SchedLock& lock, const P& p, G& g) noexcept;

}  // namespace gort::detail
