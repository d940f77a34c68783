#include "core/alarm.h"

namespace gort::detail {

void Alarm::close() noexcept {
  const Locked held(lock_);
  timer_.close();
}

void Alarm::arm(Nanos at) noexcept {
  at_ = at;
  armedFor_ = at;
  timer_.set(at);
}

void Alarm::ringNow() noexcept {
  constexpr Nanos kLongAgo = 1;
  const Locked held(lock_);
  latest_ = kLongAgo;
  if (at_ > kLongAgo) arm(kLongAgo);
}

void Alarm::noteOutsideWork() noexcept {
  {
    const Locked held(lock_);
    if (!dozing_) {
      latest_ = std::min<Nanos>(latest_, at_);  // the check that is coming will do, if it does come
      return;
    }
  }
  ringNow();
}

void Alarm::set(Nanos at, bool mayPostpone) noexcept {
  const Locked held(lock_);
  dozing_ = false;
  latest_ = std::min<Nanos>(latest_, at + patience_);
  at = std::min<Nanos>(at, latest_);
  if (at < at_ || (mayPostpone && at > at_)) arm(at);
}

void Alarm::setFor(Nanos now, Nanos checkAt, Nanos watchAt) noexcept {
  const Locked held(lock_);
  Nanos at = std::min(checkAt, watching_ ? kNever : watchAt);
  latest_ = std::min<Nanos>(latest_, now + patience_);
  at = std::min<Nanos>(at, latest_);
  at = std::max(at, restedAt_);
  if (soleP_) {
    dozing_ = true;
  } else {
    at = std::min<Nanos>(at, at_);  // another P may need the check that is coming
  }
  if (at != at_) arm(at);
}

void Alarm::rest() noexcept {
  if (!soleP_ || dozing_) return;
  const Locked held(lock_);
  if (dozing_ || at_ >= latest_) return;
  dozing_ = true;
  arm(latest_);
}

bool Alarm::isWatchingUntil(Nanos time) noexcept {
  if (!dozing_) return false;
  const Locked held(lock_);
  return dozing_ && watching_ && at_ <= time;
}

void Alarm::beginCheck() noexcept {
  {
    const Locked held(lock_);
    dozing_ = true;
    watching_ = false;
    at_ = kNever;
    latest_ = kNever;
  }
  fullFence();  // [alarm-or-see]
}

void Alarm::endCheck(const Plan& plan, Nanos now) noexcept {
  const Locked held(lock_);
  if (plan.ticking) dozing_ = false;
  watching_ = plan.watching;
  soleP_ = plan.soleP;
  restedAt_ = nanotime() + kRest;
  delay_ = plan.delay;
  patience_ = plan.patience;
  latest_ = std::min<Nanos>(latest_, plan.latest);
  const Nanos at = std::min({at_.get(), plan.at, latest_.get()});
  if (at == armedFor_ && at > now) {
    at_ = at;
  } else {
    arm(at);
  }
}

}  // namespace gort::detail
