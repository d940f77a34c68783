#include "sched/service.h"

#include <gort/go.h>

#include "sched/context.h"

namespace gort::detail {
namespace {

// Reading the clock would be half the cost of a run this short.
constexpr Nanos kQuickRun = kMicro;

// One in a prime number is timed, so that it does not fall in step with a pattern in the work.
constexpr int kMostSkipped = 60;

// Takes the thread to have computed from its last reading until `since`, which is in the job's
// favour and wrong by less than the time between them.
Nanos cpuTimeSince(M& m, Nanos since) noexcept {
  const M::Meter before = m.meter;
  readCpuClock(m);
  return m.meter.cpuTime - before.cpuTime - std::max<Nanos>(since - before.cpuReadAt, 0);
}

}  // namespace

void readCpuClock(M& m) noexcept {
  m.meter.cpuReadAt = m.meter.chargedUntil;
  m.meter.cpuTime = threadCpuTime();
}

Nanos chargeNow(M& m, G& g, Nanos known) noexcept {
  const Policy& policy = m.sched.policy;
  const Slices& slices = policy.slices;
  M::Meter& meter = m.meter;
  const Nanos last = meter.chargedUntil;
  const int skipped = meter.skipped;
  const Nanos now = restartMeter(m);
  const bool quick = now - last < (skipped + 1) * kQuickRun;
  meter.maySkip = quick ? std::min(2 * meter.maySkip + 1, kMostSkipped) : 0;

  Nanos time = std::max<Nanos>(now - std::max<Nanos>(last, g.jobBegan), 0);
  if (skipped > 0) time = std::min(time, std::max(known, slices.shortest()));  // others had part
  if (g.job.level != kLastLevel && policy.demand() &&
      (time > slices.shortest() || g.job.service + time >= slices.startOf(g.job.level + 1))) {
    time = std::clamp<Nanos>(cpuTimeSince(m, now - time), 0, time);
  }
  g.job.charge(time, slices);
  if (P& p = *m.p; p.starting == &g && g.siblings == p.siblings) {
    p.siblingsService = std::min(g.job.service, p.siblingsService + slices.first);
  }
  return now;
}

void chargeLost(M& m, G& g) noexcept {
  const Nanos since = std::max<Nanos>(m.meter.chargedUntil, g.jobBegan);
  const Nanos time = std::max<Nanos>(restartMeter(m) - since, 0);
  const Nanos computed = std::clamp<Nanos>(cpuTimeSince(m, since), 0, time);
  g.job.forgive(time - computed, 0, m.sched.policy.slices);
  g.job.charge(computed, m.sched.policy.slices);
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
