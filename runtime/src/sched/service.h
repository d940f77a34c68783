// Keeps each job's service, for the rule in policy/levels.h.
//
// The M's stopwatch times a run. The thread's CPU clock is read after a run that is long or ends a
// level, and else every few hundred microseconds of work. What it has failed to gain is taken off
// that run, so that a job is not charged for time in which the kernel had its thread waiting.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// The level that it waits in: its job's, or one that it has borrowed.
inline Level levelOf(const Settings& settings, const G& g) noexcept {
  return settings.demand() ? std::min(g.account.job.level, g.loans.best()) : 0;
}

/// How much of that time belongs to the G's present job. No job begins in the future.
inline Nanos partOfJob(const G& g, Nanos from, Nanos to) noexcept {
  const Nanos began = g.account.began;
  return to - (began <= to ? std::max(from, began) : from);
}

/// Charges the G that `m` runs, which has had `known` at least. Returns the time.
Nanos chargeNow(M& m, G& g, Nanos known = 0) noexcept;

/// Whether the P has timers or sockets to see to at each dispatch.
inline bool needsClock(const Sched& sched, const P& p) noexcept {
  return p.timers.next() != kNever || sched.netpoll.isInUse();
}

/// As chargeNow(), or returns 0 and leaves it to a later call.
inline Nanos charge(M& m, G& g) noexcept {
  return !needsClock(m.sched, *m.p) && m.stopwatch.skip() ? 0 : chargeNow(m, g);
}

/// For a G that lost its P: charges what it computed, and forgives the time that it was blocked.
void chargeLost(M& m, G& g) noexcept;

/// `g` has just been woken by a socket, a timer or a plain thread.
inline void forgiveWait(G& g, Nanos now) noexcept {
  Job& job = g.account.job;
  if (job.service != 0) job.forgive(now - g.account.parkedAt, 0, g.sched->settings.slices);
}

/// `g` has just been woken by `waker`. Gs of one level that wake each other read no clock.
inline void forgiveWait(G& g, const G& waker) noexcept {
  const Job& wakers = waker.account.job;
  if (g.account.job.level <= wakers.level) return;
  const Nanos now = nanotime();
  const Nanos floor = wakers.service + partOfJob(waker, waker.m->stopwatch.last(), now);
  g.account.job.forgive(now - g.account.parkedAt, floor, g.sched->settings.slices);
}

/// `child` has ended on `p`. If it has just woken its parent, it was doing the parent's work. Or a
/// loop of go() and wait() would stay first for ever.
void passServiceBack(Sched& sched, P& p, const G& child) noexcept;

/// `parent` runs on `m`.
inline void inheritService(M& m, G& parent, G& child) noexcept {
  charge(m, parent);
  const Siblings set = parent.account.siblings;
  child.account.job = parent.account.job;
  child.account.parent = parent.origin.id.get();
  child.account.siblings = set != 0 ? set : m.p->counters.dispatches * kMaxProcs + m.p->id;
}

/// `g` is about to run on `p`. Returns false if its siblings have put it in a later level.
inline bool followSiblings(const Settings& settings, P& p, G& g) noexcept {
  const Siblings set = g.account.siblings;
  Job& job = g.account.job;
  if (set == 0 || job.preempted) return true;
  History& history = p.history;
  const Level level = job.level;
  if (set == history.siblings && job.service < history.siblingsService) {
    job.setService(history.siblingsService, settings.slices);
  }
  history.starting = &g;
  history.siblings = set;
  history.siblingsService = job.service;
  return job.level == level || !settings.demand();
}

}  // namespace gort::detail
