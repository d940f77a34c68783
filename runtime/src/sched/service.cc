#include "sched/service.h"

#include <gort/go.h>

#include <utility>

#include "sched/context.h"

namespace gort::detail {
namespace {

// Reading the clock would be half the cost of a run this short.
constexpr Nanos kQuickRun = kMicro;

// One in a prime number is timed, so that it does not fall in step with a pattern in the work.
constexpr int kMostSkipped = 60;

// The time since its last reading in which the thread was taken to compute, and did not.
Nanos takeTimeLost(M::Meter& meter) noexcept {
  const Nanos before = std::exchange(meter.cpuTime, threadCpuTime());
  return std::max<Nanos>(std::exchange(meter.awake, 0) - (meter.cpuTime - before), 0);
}

// Returns the part of the time since the last charge that belongs to the G's present job.
Nanos advance(M::Meter& meter, const G& g) noexcept {
  const Nanos last = std::exchange(meter.chargedUntil, nanotime());
  meter.awake += meter.chargedUntil - last;
  meter.skipped = 0;
  return std::max<Nanos>(meter.chargedUntil - std::max<Nanos>(last, g.jobBegan), 0);
}

}  // namespace

Nanos chargeNow(M& m, G& g, Nanos known) noexcept {
  const Policy& policy = m.sched.policy;
  const Slices& slices = policy.slices;
  M::Meter& meter = m.meter;
  const Nanos last = meter.chargedUntil;
  const int skipped = meter.skipped;
  Nanos time = advance(meter, g);
  const bool quick = meter.chargedUntil - last < (skipped + 1) * kQuickRun;
  meter.maySkip = quick ? std::min(2 * meter.maySkip + 1, kMostSkipped) : 0;

  if (skipped > 0) time = std::min(time, std::max(known, slices.shortest()));  // others had part
  if (g.job.level != kLastLevel && policy.demand() &&
      (meter.awake > 2 * slices.first || g.job.service + time >= slices.startOf(g.job.level + 1))) {
    time = std::max<Nanos>(time - takeTimeLost(meter), 0);
  }
  g.job.charge(time, slices);
  if (time > 2 * slices.first && policy.demand()) ++m.p->counters.longRuns;
  if (P& p = *m.p; p.starting == &g && g.siblings == p.siblings) {
    p.siblingsService = std::min(g.job.service, p.siblingsService + slices.first);
  }
  return meter.chargedUntil;
}

void chargeLost(M& m, G& g) noexcept {
  const Nanos time = advance(m.meter, g);
  const Nanos blocked = std::min(takeTimeLost(m.meter), time);
  g.job.forgive(blocked, 0, m.sched.policy.slices);
  g.job.charge(time - blocked, m.sched.policy.slices);
  g.siblings = 0;
}

}  // namespace gort::detail

// It needs no Section: a preemption between these stores charges only the time since the first.
void gort::beginJob(Clock::time_point now) noexcept {
  detail::G* g = detail::currentG();
  if (g == nullptr) return;
  g->jobBegan = detail::toNanos(now);
  detail::signalFence();
  g->siblings = 0;
  g->job.service = 0;
  detail::signalFence();
  g->job.level = 0;
}
