// Where a runnable G waits, and which goes next on a P.
//
// The policy chooses a level. Within the first, this is Go's order: the global queue on every 61st
// slice, runnext, the local ring, the global queue. A later level has a ring too, so that busy Gs
// wake each other without a lock. There, a G from the global queue shares one turn with all that it
// makes ready, after which those queue behind the others of the level.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// Ends a chain of Gs that wake each other, with no help from a clock or from preemption.
inline constexpr std::uint32_t kMaxInherited = 64;

/// Queues a runnable G at the back of its level on `p`. A full ring spills to the global queue.
void queueLocal(Sched& sched, P& p, G& g) noexcept;

/// Makes a runnable G the next of its level to run. The one that was next goes to the back.
void queueNext(Sched& sched, P& p, G& g) noexcept;

/// Queues a G that has yielded.
void queueYielded(Sched& sched, P& p, G& g) noexcept;

/// Queues runnable Gs that I/O or timers have woken, and gets help if there are several.
void queueWoken(Sched& sched, P& p, GList& list) noexcept;

/// Queues a runnable G globally: in front if it has part of a turn left, else at the back.
void queueGlobal(SchedLock& lock, G& g) noexcept;
void queueGlobal(SchedLock& lock, GList& list) noexcept;

/// Queues runnable Gs from a plain thread, and sees that a P comes for them.
void queueFromOutside(Sched& sched, GList list) noexcept;

/// Moves a G to the level that it has borrowed, if it waits in a later one.
void requeueBorrower(Sched& sched, G& g) noexcept;

/// Empties the queues of a P that is idle, or the caller's.
void moveWorkToGlobal(SchedLock& lock, P& p) noexcept;

/// Takes the next G and begins its slice. Null if neither the P nor the global queue has one that
/// may run. `now` is 0 if the last run was not timed.
G* pick(M& m, Nanos now) noexcept;

}  // namespace gort::detail
