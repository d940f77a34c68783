// An M's life: find a G, run it, do what it asked for when it left its stack, and again.
// Go counterpart: schedule, execute, park_m, goschedImpl, goexit0, stoplockedm.
#include "sched/schedule.h"

#include <utility>

#include "sched/context.h"
#include "sched/find_runnable.h"
#include "sched/idle.h"
#include "sched/lanes.h"
#include "sched/spawn.h"
#include "sched/syscall.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

using enum GState;

// Returns false if the G is to go on at once.
bool afterPark(M& m, G& g) noexcept {
  const WaitReason reason = g.reason;
  observe(Step::kPark, g, *m.p);
  g.become<kRunning, kWaiting>();
  if (m.handback.commit(g, m.handback.argument) == Park::kResume) {
    g.wake();
    return false;
  }
  if (reason == WaitReason::kSocketRead || reason == WaitReason::kSocketWrite) {
    ++m.p->counters.netpollParks;
  }
  return true;
}

void afterYield(M& m, G& g) noexcept {
  observe(Step::kYield, g, *m.p);
  g.become<kRunning, kRunnable>();
  const bool others = m.p->lanesWithWork() != 0;
  if (others || (m.sched.global.lanesWithWork() & bit(kOrdinary)) == 0) {
    queueLocal(m.sched, *m.p, kOrdinary, g);
  } else {
    // Alone in the ring, it would go before the global queue 60 times out of 61.
    const SchedLock lock(m.sched);
    m.sched.global.pushBack(kOrdinary, g);
  }
  if (others) wakeOtherP(m.sched);
}

void afterPreempt(M& m, G& g) noexcept {
  observe(Step::kSwitch, g, *m.p);
  g.become<kRunning, kRunnable>();
  ++m.p->counters.switches;
  {
    SchedLock lock(m.sched);
    queuePreempted(lock, *m.p, g);
  }
  wakeOtherP(m.sched);
}

void execute(M& m, G& g) noexcept {
  g.m = &m;
  m.g = &g;
  ++m.p->counters.dispatches;
  do {
    g.become<kRunnable, kRunning>();
    g.idlePasses = 0;
    observeRun(g, *m.p);
    switchToG(m, g);
  } while (m.handback.why == Handback::Why::kPark && !afterPark(m, g));
  if (m.lockedG == nullptr) m.g = nullptr;

  switch (m.handback.why) {
    using enum Handback::Why;
    case kPark:
      return;
    case kYield:
      return afterYield(m, g);
    case kPreempt:
      return afterPreempt(m, g);
    case kExit:
      return retireG(m, g);
    case kNoP:
    case kNoPLongRunning:
      return queueWithoutP(m, g, m.handback.why == kNoPLongRunning);
  }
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
  return awaitP(m) ? m.lockedG : nullptr;
}

}  // namespace

void schedule(M& m) noexcept {
  while (G* g = m.lockedG != nullptr ? awaitLockedG(m) : findRunnable(m)) {
    if (g->boundM == nullptr || g->boundM == &m) {
      execute(m, *g);
    } else {
      SchedLock lock(m.sched);
      passP(lock, m, *g->boundM);
    }
  }
}

}  // namespace gort::detail
