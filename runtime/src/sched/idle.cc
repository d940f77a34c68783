#include "sched/idle.h"

#include <algorithm>
#include <utility>

#include "sched/kernel_hints.h"
#include "sched/queues.h"
#include "sched/turn.h"

namespace gort::detail {
namespace {

// The poller ends a longer wait early by more than the kernel's slack, and comes back for the rest.
constexpr Nanos kNearTimer = 60 * kMilli;

void giveP(SchedLock& lock, P& p, M& m) noexcept GORT_REQUIRES(schedLock) {
  if (m.activity == Activity::kHeld) {
    Detached& detached = lock->detached;
    --detached.held;
    if (detached.heldInLibc.contains(m)) detached.heldInLibc.remove(m);
  }
  m.activity = Activity::kWorking;
  p.m = &m;
  m.mailbox.p = &p;
  lock.post(m.mailbox.note);
}

bool takeHandedP(M& m) noexcept {
  m.thread.restoreCores();
  m.p = std::exchange(m.mailbox.p, nullptr);
  return m.p != nullptr;
}

// Returns false if it was not spinning.
bool dropSpinning(M& m) noexcept {
  if (!m.spinning) return false;
  m.spinning = false;
  m.sched.spinners.fetch_sub(1);
  return true;
}

// The last resort when no thread is free: a G that has its own. It may own the lock that
// pthread_create or every other thread needs, so the levels go round, and each gets a turn.
void resumeHeldG(SchedLock& lock) noexcept GORT_REQUIRES(schedLock) {
  Detached& detached = lock->detached;
  if (detached.held == 0 && lock->lockTable.owners == 0) return;
  for (int tried = 0; tried < kLevels; ++tried) {
    const Level level = detached.lastResumedLevel = (detached.lastResumedLevel + 1) % kLevels;
    G* g = lock->global.take(level, [](const G& each) { return each.binding.m() != nullptr; });
    if (g == nullptr) continue;
    P& p = *lock->procs.takeIdle(nullptr);
    p.m = g->m;  // before the alarm is set, or sysmon might find nothing to watch
    beginTurn(lock.sched(), p, *g, {level, level}, nanotime());
    return giveP(lock, p, *g->m);
  }
}

// An M that waited in the poller beside that P would be woken for each single request. The P's own
// M goes there if it runs out of work, and sysmon sends another if it stalls.
bool anotherPollsSoon(const Sched& sched, const P& own) noexcept {
  if (!sched.mayPutOffWakes || !sched.settings.demand() || sched.procs.busy() == 0) return false;
  const Nanos now = nanotime();
  // sysmon, which would have to fire it, may not learn of it in time.
  if (own.timers.next() - now < 2 * sched.alarm.delay()) return false;
  return std::ranges::any_of(sched.procs.all(), [&](const auto& p) {
    return p->m != nullptr && !p->turn.isResumed() && now - p->turn.start() < kYoungTurn &&
           !isWorthAWakeUp(p->queue.size() + 1, p->usualRun);
  });
}

void waitInPoller(M& m) noexcept {
  Sched& sched = m.sched;
  m.thread.setBatch(false);
  fullFence();  // [timer-or-see] A timer that the scan below misses interrupts us.
  // The interrupt that ends the run may have gone to the M that waited here before us.
  // [short-or-see] And startM() may have checked for us just before we entered.
  const Nanos until = sched.world.isOver() || sched.threads.areShort() ? 1 : sched.firstTimer();
  m.activity = Activity::kPolling;
  const Nanos began = nanotime();
  // Only for the wait, or a process that a goroutine starts would inherit it.
  const bool soon = until != 1 && until - began < kNearTimer;
  if (soon) Thread::setExactTimers(true);
  const Netpoll::Polled polled = sched.netpoll.waitAndLeave(until, began);
  GList woken = wakeAll(sched, polled, nullptr);
  if (soon) Thread::setExactTimers(false);
  m.activity = Activity::kWorking;
  const Nanos now = polled.at;
  m.idledLong = now - began >= sched.settings.slices.shortest();

  bool hasP = false;
  bool sentFor = false;
  {
    SchedLock lock(sched);
    sentFor = sched.threads.setShort(false);
    hasP = acquireIdleP(lock, m, m.oldP);
    if (!hasP) queueGlobal(lock, woken);
  }
  if (!hasP) return sched.alarm.noteOutsideWork();  // sysmon must watch the poller and the timers
  if (now >= until) {
    for (const auto& p : sched.procs.all()) {
      GList due = wakeAll(sched, p->timers.fire(now), Cause::kTimer, m.p);
      woken.splice(due);
    }
  }
  // We may have been interrupted in place of an M for other work, which is a spinner's job.
  if (woken.empty() || sentFor) startSpinning(m);
  queueWoken(sched, *m.p, woken);
  m.p->history.untilPoll = m.p->queue.ring(0).size();
}

}  // namespace

void releaseP(SchedLock& lock, M& m) noexcept {
  P& p = *m.p;
  GORT_CHECK(p.m == &m, "releaseP: this M does not own the P");
  m.p = nullptr;
  m.oldP = &p;
  p.m = nullptr;
  p.turn.close();
  lock->procs.putIdle(p);
  if (lock->procs.busy() > 0) return;
  if (lock->world.isStopping()) lock.post(lock->world.stopped);
  if (lock->world.isDraining()) lock.post(lock->housekeeper.note);
}

bool acquireIdleP(SchedLock& lock, M& m, P* preferred) noexcept {
  P* p = lock->world.isStopping() ? nullptr : lock->procs.takeIdle(preferred);
  if (p == nullptr) return false;
  p->m = &m;
  m.p = p;
  return true;
}

void handoffP(SchedLock& lock, M& m) noexcept {
  const Nanos timer = m.p->timers.next();
  releaseP(lock, m);
  fullFence();  // [wake-or-see]
  const Nanos pollUntil = lock->netpoll.waitingUntil();
  if (lock->anyWork() || pollUntil == 0 || timer < pollUntil) startM(lock);
  if (lock->ownersAreStranded()) lock->alarm.ringNow();
}

void passP(SchedLock& lock, M& from, M& to) noexcept {
  P& p = *from.p;
  from.p = nullptr;
  if (to.activity == Activity::kHeld) bringToThisCore(to);
  giveP(lock, p, to);
}

bool awaitP(M& m) noexcept {
  m.mailbox.note.wait();
  return takeHandedP(m);
}

bool hasFreeM(SchedLock& lock) noexcept {
  return lock->threads.firstIdle() != nullptr || lock->netpoll.waitingUntil() != 0;
}

void askForSpareMs(SchedLock& lock) noexcept {
  if (lock->threads.areTooFew()) lock.post(lock->housekeeper.note);
}

void askForMoreMs(SchedLock& lock) noexcept {
  lock->threads.wantMoreSpare();
  const bool starved = lock->threads.areAtCap() && !hasFreeM(lock);
  if (starved && !lock->threads.setStarved(true)) lock.post(lock->housekeeper.note);
  askForSpareMs(lock);
}

void startM(SchedLock& lock) noexcept {
  if (lock->world.isStopping() || lock->procs.idle() == 0) return;
  M* m = lock->threads.takeIdle();
  lock->threads.setShort(m == nullptr);
  if (m != nullptr) {
    startSpinning(*m);
    giveP(lock, *lock->procs.takeIdle(nullptr), *m);
    return askForSpareMs(lock);
  }
  askForMoreMs(lock);
  fullFence();  // [short-or-see] An M on its way into the poller enters, and then checks.
  // That M leaves the poller before it takes the lock, so it will find the P.
  if (lock->netpoll.waitingUntil() != 0) return lock.interruptPoller();
  // At the thread cap this may last, and the Ms that run may never be out of work and steal.
  for (const auto& p : lock->procs.all()) {
    if (p->m == nullptr) moveWorkToGlobal(lock, *p);
  }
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
  dropSpinning(m);
  wakeOtherPIfWorthIt(m.sched, *m.p);
}

void idleUntilWork(M& m) noexcept {
  Sched& sched = m.sched;
  endTurnForIdle(m);
  {
    SchedLock lock(sched);
    if (m.p->queue.levels() != 0) moveWorkToGlobal(lock, *m.p);  // it is paused
    if (sched.world.isStopping() || (sched.global.levels() & ~sched.pacing.paused()) != 0) return;
    releaseP(lock, m);
  }
  const bool wasSpinning = dropSpinning(m);
  fullFence();  // [wake-or-see] [timer-or-see]
  if ((wasSpinning || sched.spinners.load() == 0) && sched.anyWork()) {
    SchedLock lock(sched);
    if (acquireIdleP(lock, m, m.oldP)) return startSpinning(m);
  }
  if (sched.netpoll.isUnattended() && anotherPollsSoon(sched, *m.oldP)) return;
  const Nanos otherWaitsUntil = sched.netpoll.tryEnter();
  if (otherWaitsUntil == 0) return waitInPoller(m);
  if (sched.firstTimer() < otherWaitsUntil) sched.netpoll.interrupt();
}

void stopForWorld(M& m) noexcept {
  SchedLock lock(m.sched);
  if (!lock->world.isStopping()) return;
  dropSpinning(m);  // restarting the world starts a spinner anew
  releaseP(lock, m);
}

bool stopM(M& m) noexcept {
  Sched& sched = m.sched;
  batchAmongHeldGs(m);
  {
    SchedLock lock(sched);
    if (m.activity == Activity::kStarting) sched.threads.started();
    m.activity = Activity::kWorking;
    if (sched.world.isOver()) return false;
    if (sched.threads.setShort(false) && acquireIdleP(lock, m)) {
      startSpinning(m);
      askForSpareMs(lock);
      return true;
    }
    m.activity = Activity::kIdle;
    sched.threads.putIdle(m);
  }
  const Nanos giveUpAt = nanotime() + sched.settings.options.idleGrace.count();
  if (m.mailbox.note.wait(giveUpAt)) return takeHandedP(m);
  {
    const SchedLock lock(sched);
    if (sched.threads.retireIdle(m)) return false;
  }
  return awaitP(m);
}

}  // namespace gort::detail
