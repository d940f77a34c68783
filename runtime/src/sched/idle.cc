#include "sched/idle.h"

#include <utility>

#include "sched/kernel_hints.h"
#include "sched/netpoll.h"
#include "sched/queues.h"
#include "sched/slice.h"

namespace gort::detail {
namespace {

P* takeIdleP(SchedLock& lock, P* preferred = nullptr) noexcept {
  if (lock->stopping || lock->idleP == nullptr) return nullptr;
  P** link = &lock->idleP;
  if (preferred != nullptr && preferred->m == nullptr && preferred->id < lock->procs) {
    while (*link != preferred) link = &(*link)->link;
  }
  P* p = *link;
  *link = p->link;
  --lock->idlePs;
  return p;
}

void giveP(SchedLock& lock, P& p, M& m) noexcept {
  if (m.activity == Activity::kHeld) --lock->heldGs;
  m.activity = Activity::kWorking;
  p.m = &m;
  m.nextP = &p;
  lock.post(m.note);
}

bool takeHandedP(M& m) noexcept {
  restoreCores(m);
  m.p = std::exchange(m.nextP, nullptr);
  return m.p != nullptr;
}

// The last resort when no thread is free. The held G may own the lock that pthread_create needs,
// so the levels take turns, and every held G gets one.
void resumeHeldG(SchedLock& lock) noexcept {
  for (int tried = 0; tried < kLevels && lock->heldGs > 0; ++tried) {
    const Level level = lock->resumedLevel = (lock->resumedLevel + 1) % kLevels;
    G* g = lock->global.extract(level);
    if (g == nullptr) continue;
    P& p = *takeIdleP(lock);
    p.m = g->boundM;  // before the alarm is set, or sysmon might find nothing to watch
    beginSlice(lock.sched(), p, *g, {level, level}, nanotime());
    giveP(lock, p, *g->boundM);
    return;
  }
}

void waitInPoller(M& m) noexcept {
  Sched& sched = m.sched;
  leaveRelay(m);
  // [timer-or-see] pollUntil is kNever now, so a timer that this scan misses interrupts us.
  fullFence();
  // The interrupt that ends the run may have gone to the M that waited here before us.
  // [short-or-see] And startM() may have looked for us just before we set pollUntil.
  const Nanos until = sched.over || sched.shortOfM ? 1 : sched.firstTimer();
  sched.pollUntil.store(until);
  m.activity = Activity::kPolling;
  const Nanos began = nanotime();
  GList woken;
  if (sched.poller.load() != nullptr) {
    woken = poll(sched, until);
  } else {
    sched.standInPoller.wait(until);
  }
  m.activity = Activity::kWorking;
  sched.pollUntil.store(0);
  const Nanos now = nanotime();
  sched.lastPoll = now;
  m.idledLong = now - began >= sched.policy.slices.shortest();

  bool hasP = false;
  bool sentFor = false;
  {
    SchedLock lock(sched);
    sentFor = sched.shortOfM;
    sched.shortOfM = false;
    hasP = acquireIdleP(lock, m, m.oldP);
    if (!hasP) queueGlobal(lock, woken);
  }
  if (!hasP) {
    sched.alarm.notify();  // the poller and the timers are sysmon's to watch now
    return;
  }
  if (now >= until) {
    for (const auto& p : sched.allPs()) {
      GList due = wakeAll(sched, p->timers.fire(now), TraceEvent::Cause::kTimer, m.p);
      woken.splice(due);
    }
  }
  // We may have been interrupted in place of an M for other work, which is a spinner's job.
  if (woken.empty() || sentFor) startSpinning(m);
  queueWoken(sched, *m.p, woken);
  m.p->untilPoll = m.p->rings[0].size();
}

}  // namespace

void releaseP(SchedLock& lock, M& m) noexcept {
  P& p = *m.p;
  GORT_CHECK(p.m == &m, "releaseP: this M does not own the P");
  m.p = nullptr;
  m.oldP = &p;
  p.m = nullptr;
  p.inherited = kMaxInherited;  // its next M must begin a slice, which sets the alarm
  p.link = std::exchange(lock->idleP, &p);
  ++lock->idlePs;
  if (lock->idlePs < lock->procs) return;
  if (lock->stopping) lock.post(lock->worldStopped);
  if (lock->draining) lock.post(lock->steward);
}

bool acquireIdleP(SchedLock& lock, M& m, P* preferred) noexcept {
  P* p = takeIdleP(lock, preferred);
  if (p == nullptr) return false;
  p->m = &m;
  m.p = p;
  return true;
}

void handoffP(SchedLock& lock, M& m) noexcept {
  const Nanos timer = m.p->timers.next();
  releaseP(lock, m);
  fullFence();  // [wake-or-see]
  const Nanos pollUntil = lock->pollUntil.load();
  if (lock->anyWork() || pollUntil == 0 || timer < pollUntil) startM(lock);
}

void passP(SchedLock& lock, M& from, M& to) noexcept {
  P& p = *from.p;
  from.p = nullptr;
  if (to.activity == Activity::kHeld) bringToThisCore(to);
  giveP(lock, p, to);
}

bool awaitP(M& m) noexcept {
  m.note.wait();
  return takeHandedP(m);
}

bool hasFreeM(SchedLock& lock) noexcept {
  return !lock->idleMs.empty() || lock->pollUntil.load() != 0;
}

bool needsThread(SchedLock& lock) noexcept {
  const auto spares = static_cast<int>(lock->idleMs.size()) + lock->startingMs;
  return !lock->over && spares < lock->spareTarget &&
         lock->threads - lock->lockedMs < lock->options.maxThreads;
}

void noteShortage(SchedLock& lock) noexcept {
  lock->spareTarget = std::min(2 * lock->spareTarget, kMaxSpareMs);
  if (needsThread(lock)) lock.post(lock->steward);
}

void startM(SchedLock& lock) noexcept {
  if (lock->stopping || lock->idleP == nullptr) return;
  if (!lock->idleMs.empty()) {
    M& m = lock->idleMs.front();
    lock->idleMs.pop_front();
    lock->shortOfM = false;
    startSpinning(m);
    giveP(lock, *takeIdleP(lock), m);
    if (needsThread(lock)) lock.post(lock->steward);
    return;
  }
  lock->shortOfM = true;
  noteShortage(lock);
  fullFence();  // [short-or-see] An M on its way into the poller sets pollUntil, then looks.
  // That M clears pollUntil before it takes the lock, so it will find the P.
  if (lock->pollUntil.load() != 0) {
    lock.interruptPoller();
    return;
  }
  // At the thread cap this may last, and the Ms that run may never be out of work and steal.
  for (P* p = lock->idleP; p != nullptr; p = p->link) moveWorkToGlobal(lock, *p);
  resumeHeldG(lock);
}

void wakePSlow(Sched& sched) noexcept {
  SchedLock lock(sched);
  if (sched.spinners.load() == 0) startM(lock);
}

void startSpinning(M& m) noexcept {
  m.spinning = true;
  m.sched.spinners.fetch_add(1);
}

void stopSpinning(M& m) noexcept {
  m.spinning = false;
  m.sched.spinners.fetch_sub(1);
  wakeOtherP(m.sched);
}

void idleUntilWork(M& m) noexcept {
  Sched& sched = m.sched;
  m.p->sharesUntil = 0;
  m.p->slice.start = 0;
  if (m.idledLong) sched.alarm.rest();
  {
    SchedLock lock(sched);
    if (m.p->levels() != 0) moveWorkToGlobal(lock, *m.p);  // it is paused
    if (sched.stopping || (sched.global.levels() & ~sched.pacing.paused()) != 0) return;
    releaseP(lock, m);
  }
  const bool wasSpinning = m.spinning;
  if (wasSpinning) {
    m.spinning = false;
    sched.spinners.fetch_sub(1);
  }
  fullFence();  // [wake-or-see] [timer-or-see]
  if ((wasSpinning || sched.spinners.load() == 0) && sched.anyWork()) {
    SchedLock lock(sched);
    if (acquireIdleP(lock, m, m.oldP)) {
      startSpinning(m);
      return;
    }
  }

  Nanos pollUntil = 0;
  if (sched.pollUntil.compare_exchange_strong(pollUntil, kNever)) {
    waitInPoller(m);
  } else if (sched.firstTimer() < pollUntil) {
    interruptPoller(sched);
  }
}

void stopForWorld(M& m) noexcept {
  SchedLock lock(m.sched);
  if (!lock->stopping) return;
  if (m.spinning) {  // restarting the world starts a spinner anew
    m.spinning = false;
    lock->spinners.fetch_sub(1);
  }
  releaseP(lock, m);
}

bool stopM(M& m) noexcept {
  Sched& sched = m.sched;
  joinRelay(m);
  {
    SchedLock lock(sched);
    if (m.activity == Activity::kStarting) --sched.startingMs;
    m.activity = Activity::kWorking;
    if (sched.over) return false;
    if (sched.shortOfM) {
      sched.shortOfM = false;
      if (acquireIdleP(lock, m)) {
        startSpinning(m);
        if (needsThread(lock)) lock.post(sched.steward);
        return true;
      }
    }
    m.activity = Activity::kIdle;
    sched.idleMs.push_front(m);  // the warmest goes first, and the coldest time out
  }
  if (m.note.wait(nanotime() + sched.options.idleGrace.count())) return takeHandedP(m);
  {
    SchedLock lock(sched);
    if (m.hook.is_linked() && sched.idleMs.size() > kMinSpareMs) {
      sched.idleMs.erase(sched.idleMs.iterator_to(m));
      sched.spareTarget = kMinSpareMs;
      return false;
    }
  }
  return awaitP(m);
}

void wakeForTimer(Sched& sched, Nanos when) noexcept {
  fullFence();  // [timer-or-see] We add and then read pollUntil; the poller's M does the reverse.
  if (when < sched.pollUntil.load(std::memory_order_relaxed)) interruptPoller(sched);
}

}  // namespace gort::detail
