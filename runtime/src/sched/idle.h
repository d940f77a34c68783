// How Ps and Ms fall idle and are brought back, and how a P passes from one M to another.
//
// Invariant [wake-or-see]: whoever queues a G then checks for an idle P and for spinners; an M that
// gives up its P stops spinning and then checks every queue. With a full fence on both sides, one
// of them sees the other, so no G is left waiting beside an idle P. The exception is work that is
// not worth a wake-up. Its P is busy, so by [alarm-or-see] sysmon checks soon, and wakes one if any
// G still waits.
// Not chosen: waking an M for every ready G. Most would find it gone, at two system calls each.
// Go counterpart: wakep, startm, stopm, handoffp, and the end of findRunnable.
#pragma once

#include "core/sched.h"
#include "policy/waking.h"

namespace gort::detail {

/// Takes the P from `m` and makes it idle. It may still have work, which the caller must see to.
void releaseP(SchedLock& lock, M& m) noexcept GORT_REQUIRES(schedLock);

/// Gives `m` an idle P, `preferred` if it can. False if there is none to be had.
bool acquireIdleP(SchedLock& lock, M& m, P* preferred = nullptr) noexcept GORT_REQUIRES(schedLock);

/// Takes the P from `m`, which cannot go on, and finds it another M if it has anything to do.
void handoffP(SchedLock& lock, M& m) noexcept GORT_REQUIRES(schedLock);

/// Takes the P from `from` and gives it, as it is, to `to`, which waits in awaitP().
void passP(SchedLock& lock, M& from, M& to) noexcept GORT_REQUIRES(schedLock);

/// Sleeps until `m` is handed a P. False if the run is over instead.
bool awaitP(M& m) noexcept;

/// Sends a spinning M to an idle P, if there is one.
void startM(SchedLock& lock) noexcept GORT_REQUIRES(schedLock);

/// Whether a P given up now would find an M at once, without the help of a held G.
bool hasFreeM(SchedLock& lock) noexcept GORT_REQUIRES(schedLock);
/// Has the housekeeper make up the number of spare Ms. The second doubles that number first.
void askForSpareMs(SchedLock& lock) noexcept GORT_REQUIRES(schedLock);
void askForMoreMs(SchedLock& lock) noexcept GORT_REQUIRES(schedLock);

void wakePSlow(Sched& sched) noexcept;

/// Call it after queueing a G.
inline void wakeP(Sched& sched) noexcept {
  fullFence();  // [wake-or-see]
  if (sched.procs.idle() > 0 && sched.spinners.load(std::memory_order_relaxed) == 0)
    wakePSlow(sched);
}

/// The same, from an M that has a P.
inline void wakeOtherP(Sched& sched) noexcept {
  if (sched.procs.count() > 1) wakeP(sched);
}

/// Whether `p` will so soon have run the Gs that wait on it that no other P should be woken. The
/// caller must then tell sysmon.
inline bool putOffWakeUp(const Sched& sched, P& p) noexcept {
  return p.history.wakePutOff = sched.procs.count() > 1 && sched.mayPutOffWakes &&
                                sched.global.levels() == 0 &&
                                !isWorthAWakeUp(p.queue.size(), p.usualRun);
}

inline void wakeOtherPIfWorthIt(Sched& sched, P& p) noexcept {
  putOffWakeUp(sched, p) ? sched.alarm.noteChange() : wakeOtherP(sched);
}

void startSpinning(M& m) noexcept;
/// The M has found work. There may be more, which others left to it to see.
void stopSpinning(M& m) noexcept;

/// Gives up the M's P for lack of work, and waits in the poller if no other M does or is about to
/// poll. The M may come back with another P, or with none.
void idleUntilWork(M& m) noexcept;

/// Gives up the M's P if the world is still stopping.
void stopForWorld(M& m) noexcept;

/// Parks an M that has no P until it gets one. False if its thread should end instead.
bool stopM(M& m) noexcept;

}  // namespace gort::detail
