// A G that is held while it owns a lock stops every G that wants the lock. Were those to lose their
// Ps, they would all wake at the unlock and crowd the core with threads that nothing schedules.
// So a G found waiting for a lock is held too, and the likeliest owner runs first, briefly.
//
// The guess is the G held last: had an earlier one owned a busy lock, this one could not have run.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// How long after a lock wait sysmon goes on looking out for the next.
inline constexpr Nanos kConvoyFor = 1000 * kMilli;

/// How often in a row a G is held for a lock that it does not get. After that the owner is probably
/// not a held G, and the waiter just loses its P. Only a hog can afford to wait whole rounds.
constexpr int maxLockWaits(Lane lane) { return lane == kLong ? 4 : 1; }

/// Queues a G that is being held on `p`, and which has waited for a lock `waits` times in a row.
void queueLockWaiter(SchedLock& lock, const P& p, G& g, int waits) noexcept;

}  // namespace gort::detail
