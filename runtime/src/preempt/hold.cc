#include "preempt/hold.h"

#include "preempt/convoy.h"
#include "sched/idle.h"
#include "sched/kernel_hints.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "trace/observe.h"

namespace gort::detail {

void markHeld(SchedLock& lock, G& g) noexcept {
  g.held = g.preempted = true;
  g.boundM = g.m;
  g.m->activity = Activity::kHeld;
  ++lock->heldGs;
}

bool sleepHeld(G& g) noexcept {
  M& m = *g.m;
  const bool hasP = awaitP(m);
  g.held = false;
  if (g.threadLocks == 0) g.boundM = nullptr;
  g.become<GState::kRunnable, GState::kRunning>();
  if (!hasP) return false;
  ++m.p->counters.dispatches;
  restartMeter(m);
  observeRun(g, *m.p);
  return true;
}

bool hold(G& g) noexcept {
  M& m = *g.m;
  P& p = *m.p;
  if (g.threadLocks == 0) joinRelay(m);
  {
    SchedLock lock(m.sched);
    const bool starved = !lock->stopping && !hasFreeM(lock);
    if (starved) {
      noteShortage(lock);
      if (lock->heldGs == 0) {
        g.preempted = false;
        g.job.turnLeft = 0;
        lock->alarm.attend();  // sysmon will ask again
        return true;
      }
    }
    ++g.preemptions;
    ++p.counters.holds;
    observe(Step::kHold, g, p);
    g.frame = __builtin_frame_address(0);
    g.become<GState::kRunning, GState::kRunnable>();
    markHeld(lock, g);
    if (starved) g.job.turnLeft = 0;  // every held G must get a turn, and with it a lock's owner
    if (p.lockWaits > 0 && !starved) {
      queueLockWaiter(lock, p, g);
    } else {
      queueGlobal(lock, g);
      lock->lastHeld = &g;
    }
    releaseP(lock, m);
    if (!lock->stopping && !lock->idleMs.empty()) bringToThisCore(lock->idleMs.front());
    startM(lock);
  }
  return sleepHeld(g);
}

}  // namespace gort::detail
