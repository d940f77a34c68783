// A G that is held while it owns a lock stops every G that wants the lock. Were those to lose their
// Ps, they would all wake at the unlock and crowd the core with threads that nothing schedules.
// So a G found waiting for a lock is held too, and the owner runs first, briefly.
//
// A pthread mutex names its owner. For malloc's locks the guess is the G held last, and for a while
// after any lock wait, a turn that ends inside libc runs on a little.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// Queues a G that is being held because it waits for a lock.
void queueLockWaiter(SchedLock& lock, LockWait wait, G& g) noexcept GORT_REQUIRES(schedLock);

}  // namespace gort::detail
