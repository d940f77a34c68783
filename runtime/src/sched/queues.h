// Where a runnable G waits, and which goes next on a P.
//
// The policy chooses a level. Within the first, the order is runnext, the global queue on every
// 61st turn, the local ring, the global queue. A later level has a ring too, so that busy Gs wake
// each other without a lock. There, a G from the global queue shares one turn with all that it
// makes ready, after which those queue behind the others of the level.
// Go counterpart: runqput, runqget, globrunqput, globrunqget, injectglist.
#pragma once

#include "core/events.h"
#include "sched/idle.h"

namespace gort::detail {

/// Makes parked Gs runnable, without queueing them. Drops those that an earlier run abandoned.
/// `p` is the caller's, if it has one.
GList wakeAll(const Sched& sched, GList parked, Cause cause, const P* p) noexcept;
GList wakeAll(const Sched& sched, Netpoll::Polled polled, const P* p) noexcept;

// From the M that has `p`.

/// Queues a runnable G at the back of its level. A full ring spills to the global queue.
void queueLocal(Sched& sched, P& p, G& g) noexcept;
/// Makes a runnable G the next of its level to run. The one that was next goes to the back.
void queueNext(Sched& sched, P& p, G& g) noexcept;
/// A goroutine has called either of those, and may go on for long.
inline void announceWork(Sched& sched, P& p) noexcept {
  if (!putOffWakeUp(sched, p)) wakeOtherP(sched);
  sched.alarm.noteChange();
}
void queueYielded(Sched& sched, P& p, G& g) noexcept;
/// Queues runnable Gs that I/O or timers have woken, and gets help if there are several. Returns
/// false if there were none.
bool queueWoken(Sched& sched, P& p, GList list) noexcept;
/// The same for the Gs of those `timers` that are due.
bool fireTimers(Sched& sched, P& p, Timers& timers, Nanos now) noexcept;

/// Takes the next G and begins its turn. Null if neither the P nor the global queue has one that
/// may run. `now` is 0 if the last run was not timed.
G* pick(M& m, Nanos now) noexcept;

// From any thread.

/// Queues a runnable G globally: in front if it has part of a turn left, else at the back.
void queueGlobal(SchedLock& lock, G& g) noexcept GORT_REQUIRES(schedLock);
void queueGlobal(SchedLock& lock, GList list) noexcept GORT_REQUIRES(schedLock);
/// Empties the queues of a P that is idle, or the caller's.
void moveWorkToGlobal(SchedLock& lock, P& p) noexcept GORT_REQUIRES(schedLock);

/// Queues runnable Gs, and sees that a P comes for them.
void queueFromOutside(Sched& sched, GList list) noexcept;

/// Moves a G to the level that it has borrowed, if it waits in a later one.
void requeueBorrower(Sched& sched, G& g) noexcept;

}  // namespace gort::detail
