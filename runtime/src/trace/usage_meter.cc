#include <gort/internal/clock.h>
#include <gort/internal/delay.h>
#include <gort/internal/section.h>
#include <gort/stats.h>

#include <utility>

#include "core/g.h"

namespace gort::detail {
namespace {

// In a Section.
std::chrono::nanoseconds cpuTimeSoFar(const G* g) noexcept {
  return std::chrono::nanoseconds((g != nullptr ? g->usage.cpuTime : 0) + threadCpuTime());
}

// In a Section. A plain thread always counts as running.
UsageMeter::Times timesSoFar(G* g) noexcept {
  const Nanos now = nanotime();
  if (g == nullptr) return {.running = std::chrono::nanoseconds(now)};
  Phases& phases = g->usage.phases;
  phases.enter(Phase::kRunning, now);
  return {.queued = phases.spent(Phase::kQueued),
          .running = phases.spent(Phase::kRunning),
          .preempted = phases.spent(Phase::kPreempted),
          .blocked = phases.spent(Phase::kBlocked),
          .parked = phases.spent(Phase::kParked)};
}

}  // namespace
}  // namespace gort::detail

namespace gort {

using namespace detail;

UsageMeter::UsageMeter() {
  const Section section(MayMove::kNo);
  if (G* g = section.g()) {
    if (g->usage.meters++ == 0) {
      g->usage.cpuTime = -threadCpuTime();
      g->usage.phases.begin(nanotime());
    }
    preemptionsAtStart_ = g->usage.preemptions;
  }
  cpuAtStart_ = cpuTimeSoFar(section.g());
  timesAtStart_ = timesSoFar(section.g());
}

UsageMeter::~UsageMeter() {
  const Section section(MayMove::kNo);
  if (G* g = section.g()) --g->usage.meters;
}

std::chrono::nanoseconds UsageMeter::cpuTime() const {
  const Section section(MayMove::kNo);
  return cpuTimeSoFar(section.g()) - cpuAtStart_;
}

std::uint64_t UsageMeter::preemptions() const {
  const Section section(MayMove::kNo);
  return section.g() != nullptr ? section.g()->usage.preemptions - preemptionsAtStart_ : 0;
}

UsageMeter::Times UsageMeter::times() const {
  const Section section(MayMove::kNo);
  const Times now = timesSoFar(section.g());
  return {.queued = now.queued - timesAtStart_.queued,
          .running = now.running - timesAtStart_.running,
          .preempted = now.preempted - timesAtStart_.preempted,
          .blocked = now.blocked - timesAtStart_.blocked,
          .parked = now.parked - timesAtStart_.parked};
}

std::chrono::nanoseconds detail::takeSchedulingDelay() noexcept {
  G* g = currentG();
  return std::chrono::nanoseconds(g != nullptr ? std::exchange(g->usage.lastDelay, 0) : 0);
}

}  // namespace gort
