#include "sched/pacing.h"

#include <mutex>
#include <utility>

#include "sched/idle.h"

namespace gort::detail {
namespace {

Nanos processCpuTime() noexcept { return readClock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace

bool Pacing::applies(const Sched& sched) const noexcept {
  if (step_ == kNever || !sched.policy.demand()) return false;
  std::int64_t waits = pending() ? -1 : 0;
  for (const auto& p : sched.allPs()) {
    waits += static_cast<std::int64_t>(p->timers.size() + p->counters.netpollParks -
                                       p->counters.netpollWakes);
  }
  return waits > 0;
}

Nanos Pacing::onTimer(Timer& self, Nanos, GList&) noexcept {
  static_cast<Pacing&>(self).paused_ = 0;
  return kNever;
}

void Pacing::decide(Sched& sched, P& p, Nanos now) noexcept {
  Pacer::Pause pause;
  {
    const std::lock_guard held(lock_);
    if (step_ == kNever || now < decideAt_) return;
    pause = pacer_.decide(nanotime(), processCpuTime(), sched.policy.slices);
    if (!applies(sched)) pause = {};
    decideAt_ = now + step_ / 4;
    stop();
    if (pause.levels != 0 && paused_ == 0) ++pauses_;
    paused_ = pause.levels;
    if (pause.levels == 0 || !p.timers.add(*this, pause.until)) return;
  }
  wakeForTimer(sched, pause.until);
}

void Pacing::follow(Quota quota, std::uint64_t throttles, int procs) noexcept {
  const std::lock_guard held(lock_);
  const bool throttled = std::exchange(throttles_, throttles) != throttles;
  if (quota == pacer_.quota()) {
    pacer_.learn(throttled);
  } else {
    pacer_ = Pacer(quota, nanotime(), processCpuTime());
  }
  const bool limited = quota.time != 0;
  step_ = limited ? pacer_.step(procs) : kNever;
  cpus_ = limited ? static_cast<double>(quota.time) / static_cast<double>(quota.period) : 0;
}

}  // namespace gort::detail
