#include <gort/internal/clock.h>
#include <gort/internal/section.h>
#include <gort/stats.h>

#include "core/g.h"

namespace gort {

using namespace detail;

namespace {

// In a Section.
std::chrono::nanoseconds cpuTimeSoFar(const G* g) noexcept {
  return std::chrono::nanoseconds((g != nullptr ? g->usage.cpuTime : 0) + threadCpuTime());
}

}  // namespace

UsageMeter::UsageMeter() : sheet_(std::make_unique<Timesheet>()) {
  const Section section(MayMove::kNo);
  settleTimesheets();  // so that what the thread loses from here on is known to be ours
  if (G* g = section.g()) {
    if (g->usage.meters++ == 0) g->usage.cpuTime = -threadCpuTime();
    preemptionsAtStart_ = g->usage.preemptions;
  }
  cpuAtStart_ = cpuTimeSoFar(section.g());
  sheet_->begin(Phase::kRunning, nanotime());
  sheet_->link();
}

UsageMeter::~UsageMeter() {
  const Section section(MayMove::kNo);
  if (G* g = section.g()) --g->usage.meters;
  sheet_->unlink();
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
  using enum Phase;
  const Section section(MayMove::kNo);
  const PhaseTimes times = sheet_->times(nanotime());
  const auto sum = [&](Phase first, Phase last) {
    return std::chrono::nanoseconds(times.sum(first, last));
  };
  return {.queued = sum(kQueued, kQueued),
          .running = sum(kRunning, kOffCpu),
          .preempted = sum(kPreempted, kPreempted),
          .blocked = sum(kBlocked, kThreadLock),
          .parked = sum(kMutex, kSelect)};
}

}  // namespace gort
