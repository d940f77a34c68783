#include "sched/step_aside.h"

#include "sched/context.h"
#include "sched/idle.h"
#include "sched/kernel_hints.h"
#include "sched/queues.h"
#include "sched/section.h"
#include "sched/thread_locks.h"
#include "sched/turn.h"

namespace gort::detail {
namespace {

bool hold(G& g) noexcept {
  M& m = *g.m;
  P& p = *m.p;
  Job& job = g.account.job;
  if (!g.binding.isLocked()) batchAmongHeldGs(m);
  {
    SchedLock lock(m.sched);
    const bool stopping = lock->world.isStopping();
    const bool starved = !stopping && !hasFreeM(lock);
    if (starved) {
      askForMoreMs(lock);
      job.turnLeft = 0;  // every held G must get a turn, and with it a lock's owner
      if (lock->detached.held == 0 && lock->lockTable.owners == 0) {
        job.preempted = false;
        lock->alarm.noteChange();  // sysmon will ask again
        return true;
      }
    }
    ++g.usage.preemptions;
    ++p.counters.holds;
    observe(Step::kHold, g, p);
    g.stack.frame = __builtin_frame_address(0);
    g.become<GState::kRunning, GState::kRunnable>();
    markHeld(lock, g);
    queueGlobal(lock, g);
    releaseP(lock, m);
    if (M* next = lock->threads.firstIdle(); next != nullptr && !stopping) bringToThisCore(*next);
    startM(lock);
  }
  return sleepHeld(g);
}

// Returns false, without a P, if the run has ended meanwhile.
bool stepAsideOnce(G& g, MayMove mayMove) noexcept {
  const bool hasP = crossIn(g);
  M& m = *g.m;
  m.stop.clear();
  if (!hasP) return regainP(g, mayMove, /*preempted=*/true);
  if (!m.p->turn.mustEnd() || putOffForUnlock(m) || !endTurn(m, g)) return true;
  if (mayMove == MayMove::kNo || m.locks.any()) return hold(g);
  ++g.usage.preemptions;
  handBack(g, Handback::Why::kPreempt);
  return true;
}

}  // namespace

void stepAside(G& g, MayMove mayMove) noexcept {
  while (crossOut(g, stepAsideOnce(g, mayMove) ? Mode::kUser : Mode::kLost)) {
  }
}

void markHeld(SchedLock& lock, G& g) noexcept {
  g.account.job.preempted = true;
  g.binding.hold(*g.m);
  g.m->activity = Activity::kHeld;
  ++lock->detached.held;
  if (g.m->g0.inLibc) lock->detached.heldInLibc.pushFront(*g.m);
  if (g.m->locks.any()) noteOwnerStops(lock, *g.m);
}

bool sleepHeld(G& g) noexcept {
  M& m = *g.m;
  const bool hasP = awaitP(m);
  if (m.locks.any()) noteOwnerRuns(m);
  g.binding.release();
  g.become<GState::kRunnable, GState::kRunning>();
  if (!hasP) return false;
  ++m.p->counters.dispatches;
  ++m.sched.totals.lockedRuns;
  m.stopwatch.restart();
  observeRun(g, *m.p);
  return true;
}

}  // namespace gort::detail
