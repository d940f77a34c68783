#include "sched/service.h"

#include <gort/go.h>
#include <gort/internal/section.h>

namespace gort::detail {

// A hundred times the cost of reading the thread's CPU clock, and less than the kernel takes away.
constexpr Nanos kWorthChecking = 50 * kMicro;

Nanos chargeNow(M& m, G& g, Nanos known) noexcept {
  const Settings& settings = m.sched.settings;
  const Slices& slices = settings.slices;
  Job& job = g.account.job;
  const Stopwatch::Lap lap = m.stopwatch.lap();
  Nanos time = partOfJob(g, lap.began, m.stopwatch.last());
  if (lap.shared) time = std::min(time, std::max(known, slices.shortest()));
  if (settings.demand()) {
    const bool sinks =
        job.level != kLastLevel && job.service + time >= slices.startOf(job.level + 1);
    // The whole lap, or what was lost before this job began would be taken off its next run.
    const bool isLong = m.stopwatch.last() - lap.began > kWorthChecking;
    if (sinks || isLong || m.stopwatch.awake() > slices.longRun()) {
      // What the thread lost may have been lost before this job began.
      const Nanos before = g.account.began > lap.began ? m.stopwatch.awake() - time : 0;
      time -= std::clamp<Nanos>(m.stopwatch.takeTimeLost() - before, 0, std::max<Nanos>(time, 0));
    }
    if (time > slices.longRun()) ++m.p->counters.longRuns;
  }
  job.charge(time, slices);
  if (History& history = m.p->history;
      history.starting == &g && g.account.siblings == history.siblings) {
    history.siblingsService = std::min(job.service, history.siblingsService + slices.quickRun());
  }
  return m.stopwatch.last();
}

void chargeLost(M& m, G& g) noexcept {
  const Nanos began = m.stopwatch.lap().began;
  const Nanos time = partOfJob(g, began, m.stopwatch.last());
  const Nanos blocked = std::min(m.stopwatch.takeTimeLost(), time);
  // Or hogs that share a lock, and so mostly wait, would all stay in the first level.
  if (!m.locks.waiting) g.account.job.forgive(blocked, 0, m.sched.settings.slices);
  g.account.job.charge(time - blocked, m.sched.settings.slices);
  g.account.siblings = 0;
}

void passServiceBack(Sched& sched, P& p, const G& child) noexcept {
  G* parent = p.queue.next();
  if (parent == nullptr || parent->origin.id != child.account.parent) return;
  if (p.queue.popNext() == nullptr) return;  // a thief has it
  Job& job = parent->account.job;
  if (!isLockWait(parent->reason)) {
    job.setService(std::max(job.service, child.account.job.service), sched.settings.slices);
  }
  p.queue.pushNext(levelOf(sched.settings, *parent), *parent);
}

}  // namespace gort::detail

void gort::beginJob(Clock::time_point now) noexcept {
  using namespace detail;
  G* g = currentG();
  if (g == nullptr) return;
  // So that little of the last job is left in the lap, to be mistaken for lost time.
  if (toNanos(now) - g->m->stopwatch.last() > g->sched->settings.slices.longRun()) [[unlikely]] {
    const Section section(MayMove::kNo);
    if (section.g() != nullptr) chargeNow(*g->m, *g);
  }
  g->account.reset(toNanos(now));
}
