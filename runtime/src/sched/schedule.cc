// An M's life: find a G, run it, do what it asked for when it left its stack, and again.
// Go counterpart: schedule, execute, park_m, goschedImpl, goexit0, stoplockedm.
#include "sched/schedule.h"

#include <utility>

#include "sched/context.h"
#include "sched/find_runnable.h"
#include "sched/idle.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "sched/spawn.h"
#include "sched/syscall.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

using enum GState;

// Returns false if the G is to go on at once.
bool afterPark(M& m, G& g) noexcept {
  const bool onSocket = isSocketWait(g.reason);
  observe(Step::kPark, g, *m.p);
  g.parkedAt = m.meter.chargedUntil;
  g.become<kRunning, kWaiting>();
  if (m.handback.commit(g, m.handback.argument) == Park::kResume) {
    g.wake();
    if (onSocket) m.p->counters.netpollWakes = m.p->counters.netpollWakes - 1;  // park() counts one
    return false;
  }
  if (onSocket) ++m.p->counters.netpollParks;
  return true;
}

void afterYield(M& m, G& g) noexcept {
  observe(Step::kYield, g, *m.p);
  g.become<kRunning, kRunnable>();
  queueYielded(m.sched, *m.p, g);
}

void afterPreempt(M& m, G& g) noexcept {
  observe(Step::kSwitch, g, *m.p);
  g.become<kRunning, kRunnable>();
  ++m.p->counters.switches;
  {
    SchedLock lock(m.sched);
    queueGlobal(lock, g);
  }
  wakeOtherP(m.sched);
}

// Returns the time, 0 if the run was not timed, or kNever if the clock must be read anew.
Nanos execute(M& m, G& g) noexcept {
  using enum Handback::Why;
  g.m = &m;
  m.g = &g;
  ++m.p->counters.dispatches;
  Nanos now = kNever;
  do {
    g.become<kRunnable, kRunning>();
    g.idlePasses = 0;
    observeRun(g, *m.p);
    switchToG(m, g);
    now = kNever;
    if (m.handback.why < kPreempt) {
      now = charge(m, g);
      g.siblings = 0;
    }
    g.queuedIn = kOnItsWay;
  } while (m.handback.why == kPark && !afterPark(m, g));
  if (m.lockedG == nullptr) m.g = nullptr;

  switch (m.handback.why) {
    case kPark:
      break;
    case kYield:
      afterYield(m, g);
      break;
    case kPreempt:
      afterPreempt(m, g);
      break;
    case kExit:
      retireG(m, g);
      break;
    case kNoP:
      queueWithoutP(m, g);
      break;
  }
  return now;
}

// An M that is locked to a G runs nothing else. Returns null if its thread should end.
G* awaitLockedG(M& m) noexcept {
  {
    SchedLock lock(m.sched);
    if (m.p != nullptr) handoffP(lock, m);
    // A G that ends while locked may have changed its thread, so the thread ends with it.
    if (lock->over || m.g == nullptr) {
      m.p = std::exchange(m.nextP, nullptr);  // it may have been handed one just before the end
      if (m.p != nullptr) releaseP(lock, m);
      --lock->lockedMs;
      return nullptr;
    }
    if (m.nextP == nullptr) m.activity = Activity::kLocked;
  }
  if (!awaitP(m)) return nullptr;
  restartMeter(m);
  return m.lockedG;
}

}  // namespace

void schedule(M& m) noexcept {
  Nanos now = kNever;
  while (G* g = m.lockedG != nullptr ? awaitLockedG(m) : findRunnable(m, now)) {
    if (g->boundM == nullptr || g->boundM == &m) {
      now = execute(m, *g);
    } else {
      SchedLock lock(m.sched);
      passP(lock, m, *g->boundM);
    }
  }
}

}  // namespace gort::detail
