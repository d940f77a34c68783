// An M's life: find a G, run it, do what it asked for when it left its stack, and again.
// Go counterpart: schedule, execute, park_m, goschedImpl, goexit0, stoplockedm.
#include "sched/schedule.h"

#include <utility>

#include "sched/context.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "sched/syscall.h"

namespace gort::detail {
namespace {

using enum GState;

// Returns false if the G is to go on at once.
bool afterPark(M& m, G& g) noexcept {
  const bool onSocket = isSocketWait(g.reason);
  observe(Step::kPark, g, *m.p);
  g.account.parkedAt = m.stopwatch.last();
  g.account.siblings = 0;
  g.become<kRunning, kWaiting>();
  if (m.g0.handback.commit(g, m.g0.handback.argument) == Park::kResume) {
    g.wake();
    if (onSocket) --m.p->counters.netpollWakes;  // park() counts one
    return false;
  }
  if (onSocket) ++m.p->counters.netpollParks;
  return true;
}

void afterYield(M& m, G& g, Nanos now) noexcept {
  observe(Step::kYield, g, *m.p);
  g.become<kRunning, kRunnable>();
  // With no turn to inherit, runnext would go to the back, behind the G that is giving way to it.
  if (G* next = m.p->turn.hasRest(now) ? nullptr : m.p->queue.popNext()) {
    queueLocal(m.sched, *m.p, *next);
  }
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
  const Handback::Why& why = m.g0.handback.why;
  g.m = &m;
  m.g = &g;
  ++m.p->counters.dispatches;
  Nanos now = kNever;
  do {
    g.become<kRunnable, kRunning>();
    g.stack.idlePasses = 0;
    observeRun(g, *m.p);
    switchToG(m.g0, g);
    now = why < kPreempt ? charge(m, g) : kNever;
    g.queuedIn = kOnItsWay;
  } while (why == kPark && !afterPark(m, g));
  if (m.lockedG == nullptr) m.g = nullptr;

  if (why == kYield) {
    afterYield(m, g, now);
  } else if (why == kExit) {
    if (now != 0) passServiceBack(m.sched, *m.p, g);
    retireG(m, g);
  } else if (why == kPreempt) {
    afterPreempt(m, g);
  } else if (why == kNoP) {
    queueWithoutP(m, g);
  }
  return now;
}

// An M that is locked to a G runs nothing else. Returns null if its thread should end.
G* awaitLockedG(M& m) noexcept {
  {
    SchedLock lock(m.sched);
    if (m.p != nullptr) handoffP(lock, m);
    // A G that ends while locked may have changed its thread, so the thread ends with it.
    if (lock->world.isOver() || m.g == nullptr) {
      m.p = std::exchange(m.mailbox.p, nullptr);  // it may have been handed one just before the end
      if (m.p != nullptr) releaseP(lock, m);
      if (std::exchange(m.uncapped, false)) lock->threads.countLocked(-1);
      return nullptr;
    }
    if (m.mailbox.p == nullptr) m.activity = Activity::kLocked;
  }
  if (!awaitP(m)) return nullptr;
  ++m.sched.totals.lockedRuns;
  m.stopwatch.restart();
  return m.lockedG;
}

}  // namespace

void schedule(M& m) noexcept {
  Nanos now = kNever;
  while (G* g = m.lockedG != nullptr ? awaitLockedG(m) : findRunnable(m, now)) {
    if (M* bound = g->binding.m(); bound == nullptr || bound == &m) {
      now = execute(m, *g);
    } else {
      SchedLock lock(m.sched);
      passP(lock, m, *bound);
    }
  }
}

}  // namespace gort::detail
