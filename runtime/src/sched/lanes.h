// Which runnable G goes next on a P.
//
// Under Preempt::kDemand the lanes of share.h are served in order of priority, and each leaves a
// share of the time to those below. In the other modes there is one lane, and this is Go's order:
// the global queue on every 61st slice, runnext, the local ring, the global queue.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// Ends a chain of Gs that wake each other, with no help from a clock or from preemption.
inline constexpr std::uint32_t kMaxInherited = 64;

/// Queues a runnable G at the back of one of the P's rings. A full ring spills to the global queue.
void queueLocal(Sched& sched, P& p, Lane lane, G& g) noexcept;

/// Makes a runnable G the next to run. The one that was next goes to the back of the ring.
void queueNext(Sched& sched, P& p, G& g) noexcept;

/// Queues runnable Gs that I/O or timers have woken, and gets help if there are several.
void queueWoken(Sched& sched, P& p, GList& list) noexcept;

/// The same from a plain thread.
void queueFromOutside(Sched& sched, GList list) noexcept;

/// Queues a G that has been preempted on `p`, according to how long it has run.
void queuePreempted(SchedLock& lock, P& p, G& g) noexcept;

/// Empties an idle P's queues.
void moveWorkToGlobal(SchedLock& lock, P& p) noexcept;

/// Queues a G for a whole turn, behind all that are long-running.
void queueLast(SchedLock& lock, G& g) noexcept;

/// Takes the next G and begins its slice. Null if neither the P nor the global queue has one.
/// `now` may be 0 if only kOrdinary has work.
G* pick(Sched& sched, P& p, Nanos now) noexcept;

}  // namespace gort::detail
