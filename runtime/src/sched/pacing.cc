#include "sched/pacing.h"

#include <mutex>
#include <utility>

#include "sched/idle.h"

namespace gort::detail {
namespace {

Nanos processCpuTime() noexcept { return readClock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace

bool Pacing::applies() const noexcept {
  if (step_ == kNever || !sched_.policy.demand()) return false;
  std::int64_t waits = pending() ? -1 : 0;
  for (const auto& p : sched_.allPs()) {
    waits += static_cast<std::int64_t>(p->timers.size() + p->counters.netpollParks -
                                       p->counters.netpollWakes);
  }
  return waits > 0;
}

Nanos Pacing::onTimer(Timer& self, Nanos, GList&) noexcept {
  auto& pacing = static_cast<Pacing&>(self);
  pacing.paused_ = 0;
  wakeOtherP(pacing.sched_);
  return kNever;
}

void Pacing::decide(P& p, Nanos now) noexcept {
  Pacer::Pause pause;
  {
    const std::lock_guard held(lock_);
    if (step_ == kNever || now < decideAt_) return;
    pause = pacer_.decide(nanotime(), processCpuTime(), sched_.policy.slices);
    if (!applies()) pause = {};
    decideAt_ = now + step_ / 4;
    stop();
    if (pause.levels != 0 && paused_ == 0) ++pauses_;
    paused_ = pause.levels;
    if (pause.levels == 0 || !p.timers.add(*this, pause.until)) return;
  }
  wakeForTimer(sched_, pause.until);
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
