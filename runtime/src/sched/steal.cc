#include "sched/steal.h"

#include "sched/idle.h"
#include "sched/queues.h"

namespace gort::detail {
namespace {

constexpr int kStealPasses = 4;

constexpr Nanos kRunnextGrace = 3 * kMicro;
constexpr Nanos kNap = 50 * kMicro;
constexpr std::uint32_t kChainLength = 8;

// Gs that wake each other in quick succession are best left on their P. The thief stays a spinner
// while they do, or each of them would wake it again, by a system call on their own thread.
bool napBesideChain(const P& victim, const P*& chain) noexcept {
  // The count starts again with each turn, so a known chain need not show its full length.
  const std::uint32_t length = chain == &victim ? 1 : kChainLength;
  if (victim.m == nullptr || victim.turn.inherited() < length) return false;
  const std::uint64_t dispatches = victim.counters.dispatches;
  napThread(kNap);
  chain = victim.counters.dispatches - dispatches >= kNap / kRunnextGrace ? &victim : nullptr;
  return chain != nullptr;
}

// runnext is usually about to run where it is, with its waker's data in the cache.
bool stealRunnext(Sched& sched, P& p, P& victim) noexcept {
  G* g = victim.queue.next();
  if (g == nullptr || (sched.pacing.paused() & bit(victim.queue.nextLevel())) != 0) return false;
  if (victim.m != nullptr) {
    const std::uint64_t dispatches = victim.counters.dispatches;
    const Nanos until = nanotime() + kRunnextGrace;
    while (nanotime() < until) arch::relax();
    if (victim.counters.dispatches != dispatches) {
      napThread(kNap);  // Gs that wake each other: leave their cache line alone
      return false;
    }
  }
  if (!victim.queue.stealNext(g)) return false;
  queueLocal(sched, p, *g);
  return true;
}

}  // namespace

bool stealWork(M& m, const P*& chain) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  const auto all = sched.procs.all();
  if (all.size() == 1) return false;
  if (!m.spinning) {
    if (2 * sched.spinners.load(std::memory_order_relaxed) >= sched.procs.busy()) return false;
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
      bool stole = p.queue.stealHalf(victim.queue, ~sched.pacing.paused());
      if (!stole && last) {
        // The next call starts at another P, so a chain hides no other victim for long.
        if (!sched.mayPutOffWakes && napBesideChain(victim, chain)) return true;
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

}  // namespace gort::detail
