// Where an M looks for a G, in order: due timers, its P and the global queue, the poller, other Ps.
// Go counterpart: findRunnable, stealWork.
#include "sched/find_runnable.h"

#include "sched/idle.h"
#include "sched/netpoll.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

constexpr int kStealPasses = 4;

constexpr Nanos kRunnextGrace = 3 * kMicro;
constexpr Nanos kNap = 50 * kMicro;
constexpr std::uint32_t kChainLength = 8;

bool fireTimers(Sched& sched, P& p, Timers& timers, Nanos now) noexcept {
  if (timers.next() > now) return false;
  GList woken = wakeAll(sched, timers.fire(now), Cause::kTimer, &p);
  const bool any = !woken.empty();
  queueWoken(sched, p, woken);
  return any;
}

bool pollNow(Sched& sched, P& p, Nanos now) noexcept {
  sched.lastPoll = now;
  GList woken = poll(sched, 0, &p);
  const bool any = !woken.empty();
  queueWoken(sched, p, woken);
  p.untilPoll = p.rings[0].size();
  return any;
}

// Under kDemand, I/O must not wait for the P to run out of other work.
bool shouldPollFirst(const Sched& sched, const P& p, Nanos now) noexcept {
  if (!sched.policy.demand() || !pollerIsUnattended(sched)) return false;
  const Levels waiting = sched.waitingFor(p);
  if (waiting == 0 || ((waiting & bit(0)) != 0 && p.untilPoll > 0)) return false;
  // Far cheaper than resuming a preempted G only to stop it again.
  if ((waiting & bit(0)) == 0 && p.levels() == 0) return true;
  return now - sched.lastPoll >= sched.policy.slices.first / 4;
}

G* findOwnWork(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  if (now == kNever) now = restartMeter(m);
  if (now != 0 && needsClock(sched, p)) {
    const bool fired = fireTimers(sched, p, p.timers, now);
    const bool polls = shouldPollFirst(sched, p, now);
    if (polls) pollNow(sched, p, now);
    if (fired || polls) now = restartMeter(m);
  }
  return pick(m, now);
}

bool pollWithoutWaiting(Sched& sched, P& p) noexcept {
  // With no other P to steal from, we are about to wait in the poller anyway.
  const bool alone = sched.procs - sched.idlePs == 1;
  return !alone && pollerIsUnattended(sched) && pollNow(sched, p, nanotime());
}

// Gs that wake each other in quick turns are best left on their P. The thief stays a spinner while
// they do, or each turn would wake it again, by a system call on their own thread.
bool napBesideChain(const P& victim, const P*& chain) noexcept {
  // The count starts again with each slice, so a known chain need not show its full length.
  const std::uint32_t length = chain == &victim ? 1 : kChainLength;
  if (victim.m == nullptr || victim.inherited < length) return false;
  const std::uint64_t dispatches = victim.counters.dispatches;
  napThread(kNap);
  chain = victim.counters.dispatches - dispatches >= kNap / kRunnextGrace ? &victim : nullptr;
  return chain != nullptr;
}

// runnext is usually about to run where it is, with its waker's data in the cache.
bool stealRunnext(Sched& sched, P& p, P& victim) noexcept {
  G* g = victim.runnext.load(std::memory_order_relaxed);
  if (g == nullptr || (sched.pacing.paused() & bit(victim.runnextLevel)) != 0) return false;
  if (victim.m != nullptr) {
    const std::uint64_t dispatches = victim.counters.dispatches;
    const Nanos until = nanotime() + kRunnextGrace;
    while (nanotime() < until) arch::relax();
    if (victim.counters.dispatches != dispatches) {
      napThread(kNap);  // Gs that wake each other in turn: leave their cache line alone
      return false;
    }
  }
  // [runnext-publish]
  if (!victim.runnext.compare_exchange_strong(g, nullptr, std::memory_order_acquire)) return false;
  queueLocal(sched, p, *g);
  return true;
}

bool stealRing(const Sched& sched, P& p, P& victim) noexcept {
  for (Levels left = victim.ringsInUse & ~sched.pacing.paused(); left != 0; left &= left - 1) {
    const Level level = firstOf(left);
    if (victim.rings[level].empty()) continue;
    if (p.useRing(level, victim.queuedSiblings.get()).stealHalf(victim.rings[level]) > 0)
      return true;
  }
  return false;
}

// Returns true if the M should look again.
bool stealFromPeers(M& m, const P*& chain) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  const auto all = sched.allPs();
  if (all.size() == 1) return false;
  if (!m.spinning) {
    if (2 * sched.spinners.load(std::memory_order_relaxed) >= sched.procs - sched.idlePs) {
      return false;
    }
    startSpinning(m);
  }
  for (int pass = 1; pass <= kStealPasses; ++pass) {
    const bool last = pass == kStealPasses;
    const std::size_t first = randomBelow(all.size(), m.random);
    for (std::size_t i = 0; i < all.size(); ++i) {
      P& victim = *all[(first + i) % all.size()];
      if (&victim == &p) continue;
      if (last && victim.timers.next() != kNever &&
          fireTimers(sched, p, victim.timers, nanotime())) {
        return true;
      }
      bool stole = stealRing(sched, p, victim);
      if (!stole && last) {
        // The next look starts at another P, so a chain hides no other victim for long.
        if (napBesideChain(victim, chain)) return true;
        stole = stealRunnext(sched, p, victim);
      }
      if (stole) {
        ++p.counters.steals;
        observeSteal(p, victim);
        return true;
      }
    }
  }
  return false;
}

}  // namespace

G* findRunnable(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  for (const P* chain = nullptr;; now = kNever) {
    if (m.p == nullptr) {
      if (!stopM(m)) return nullptr;
      now = kNever;
    }
    if (sched.stopping) {
      stopForWorld(m);
    } else if (G* g = findOwnWork(m, now)) {
      if (m.spinning) stopSpinning(m);
      return g;
    } else if (!pollWithoutWaiting(sched, *m.p) && !stealFromPeers(m, chain)) {
      idleUntilWork(m);
    }
  }
}

}  // namespace gort::detail
