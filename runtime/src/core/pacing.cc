#include "core/pacing.h"

namespace gort::detail {

Nanos Pacing::onTimer(Timer& self, Nanos, GList&) noexcept {
  static_cast<Pacing&>(self).paused_ = 0;
  return kNever;
}

Nanos Pacing::decide(bool needed, const Slices& slices, Timers& timers) noexcept {
  const Locked held(lock_);
  const Nanos now = nanotime();
  if (!isDue(now)) return 0;
  Pacer::Pause pause = pacer_.decide(now, processCpuTime(), slices);
  if (!needed) pause = {};
  decideAt_ = now + step_ / 4;
  Timers::remove(*this);
  if (pause.levels != 0 && paused_ == 0) ++pauses_;
  if (pause.levels != 0) bittenUntil_ = pause.until;
  paused_ = pause.levels;
  return pause.levels != 0 && timers.add(*this, pause.until) ? pause.until : 0;
}

void Pacing::follow(Quota quota, std::uint64_t throttles, int procs) noexcept {
  const Locked held(lock_);
  const bool throttled = throttles_ != throttles;
  if (throttled) bittenUntil_ = std::max(bittenUntil_.get(), nanotime());
  throttles_ = throttles;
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
