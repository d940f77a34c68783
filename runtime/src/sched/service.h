// Measures the service of each job, for the rule in policy/levels.h.
//
// A run is timed by the monotonic clock, which the scheduler mostly has to read anyway. Where it
// need not, and runs are too short to be worth it, one run in up to 61 is charged for them all. The
// thread's CPU clock costs a system call, so it is read after a run that ends a level, and else
// only every few hundred microseconds of work. What it has failed to gain is taken off that run.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// The level that it waits in: its job's, or one that it has borrowed.
inline Level levelOf(const Policy& policy, const G& g) noexcept {
  return policy.demand() ? std::min(g.job.level, borrowedLevel(g)) : 0;
}

/// What the M has done since it last charged a G was the scheduler's own work. Returns the time.
inline Nanos restartMeter(M& m) noexcept {
  constexpr Nanos kCostOfASleep = 10 * kMicro;
  const Nanos now = nanotime();
  m.meter.awake += std::min(now - m.meter.chargedUntil, kCostOfASleep);
  m.meter.skipped = 0;
  return m.meter.chargedUntil = now;
}

/// Charges the G that `m` runs, which has had `known` at least. Returns the time.
Nanos chargeNow(M& m, G& g, Nanos known = 0) noexcept;

/// Whether the P has timers or sockets to see to at each dispatch.
inline bool needsClock(const Sched& sched, const P& p) noexcept {
  return p.timers.next() != kNever || sched.poller.load(std::memory_order_relaxed) != nullptr;
}

/// As chargeNow(), or returns 0 and leaves it to a later call.
inline Nanos charge(M& m, G& g) noexcept {
  if (m.meter.skipped >= m.meter.maySkip || needsClock(m.sched, *m.p)) return chargeNow(m, g);
  ++m.meter.skipped;
  return 0;
}

/// For a G that lost its P: charges what it computed, and forgives the time that it was blocked.
void chargeLost(M& m, G& g) noexcept;

/// `g` has just been woken by a socket, a timer or a plain thread.
inline void forgiveWait(const Policy& policy, G& g, Nanos now) noexcept {
  if (g.job.service != 0) g.job.forgive(now - g.parkedAt, 0, policy.slices);
}

/// `g` has just been woken by `waker`.
inline void forgiveWait(const Policy& policy, G& g, const G& waker) noexcept {
  if (g.job.level <= waker.job.level) return;  // which spares Gs that wake each other the clock
  const Nanos now = nanotime();
  const Nanos uncharged = now - std::max<Nanos>(waker.m->meter.chargedUntil, waker.jobBegan);
  g.job.forgive(now - g.parkedAt, waker.job.service + uncharged, policy.slices);
}

/// `parent` runs on `m`.
inline void inheritService(M& m, G& parent, G& child) noexcept {
  charge(m, parent);
  child.job = parent.job;
  const P& p = *m.p;
  child.siblings =
      parent.siblings != 0 ? parent.siblings.get() : p.counters.dispatches * kMaxProcs + p.id;
}

/// `g` is about to run on `p`. Returns false if its siblings have put it in a later level.
inline bool followSiblings(const Policy& policy, P& p, G& g) noexcept {
  if (g.siblings == 0 || g.preempted) return true;
  const Level level = g.job.level;
  if (g.siblings == p.siblings && g.job.service < p.siblingsService) {
    g.job.setService(p.siblingsService, policy.slices);
  }
  p.starting = &g;
  p.siblings = g.siblings;
  p.siblingsService = g.job.service;
  return g.job.level == level || !policy.demand();
}

}  // namespace gort::detail
