// Where an M looks for a G, in order: due timers, its P and the global queue, the poller, other Ps.
// Go counterpart: findRunnable, stealWork.
#include "sched/find_runnable.h"

#include "sched/idle.h"
#include "sched/lanes.h"
#include "sched/netpoll.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

constexpr int kStealPasses = 4;

// Bounds the wait of fresh I/O behind Gs that keep waking from timers and blocking calls.
constexpr std::uint32_t kMaxSlicesBetweenPolls = 256;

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
  p.sincePoll = 0;
  GList woken = poll(sched, 0, &p);
  const bool any = !woken.empty();
  queueWoken(sched, p, woken);
  return any;
}

// Under kDemand, I/O must not wait for the P to run out of other work.
bool shouldPollFirst(const Sched& sched, const P& p, Nanos now) noexcept {
  if (!sched.policy.demand() || !pollerIsUnattended(sched)) return false;
  const Lanes waiting = p.lanesWithWork() | sched.global.lanesWithWork();
  if ((waiting & bit(kWoken)) != 0) return p.sincePoll >= kMaxSlicesBetweenPolls;
  // Far cheaper than starting a long-running G only to stop it again.
  if ((waiting & bit(kOrdinary)) == 0) return waiting != 0;
  return now - sched.lastPoll >= sched.policy.firstSlice / 4;
}

G* findOwnWork(Sched& sched, P& p) noexcept {
  // Reading the clock would be half the cost of a switch, so do without it where nothing is timed.
  Nanos now = 0;
  if (p.timers.next() != kNever || sched.poller.load(std::memory_order_relaxed) != nullptr) {
    now = nanotime();
    fireTimers(sched, p, p.timers, now);
    if (shouldPollFirst(sched, p, now)) pollNow(sched, p, now);
  }
  return pick(sched, p, now);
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
bool stealRunnext(P& p, P& victim) noexcept {
  G* g = victim.runnext.load(std::memory_order_relaxed);
  if (g == nullptr) return false;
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
  p.runq.push(g, [](G*) { fatal("an empty ring spilled"); });
  return true;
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
      bool stole = p.woken.stealHalf(victim.woken) > 0 || p.runq.stealHalf(victim.runq) > 0;
      if (!stole && last) {
        // The next look starts at another P, so a chain hides no other victim for long.
        if (napBesideChain(victim, chain)) return true;
        stole = stealRunnext(p, victim);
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

G* findRunnable(M& m) noexcept {
  Sched& sched = m.sched;
  for (const P* chain = nullptr;;) {
    if (m.p == nullptr && !stopM(m)) return nullptr;
    if (sched.stopping) {
      stopForWorld(m);
    } else if (G* g = findOwnWork(sched, *m.p)) {
      if (m.spinning) stopSpinning(m);
      return g;
    } else if (!pollWithoutWaiting(sched, *m.p) && !stealFromPeers(m, chain)) {
      idleUntilWork(m);
    }
  }
}

}  // namespace gort::detail
