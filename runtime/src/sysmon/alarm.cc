#include "sysmon/alarm.h"

#include <gort/internal/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>

namespace gort::detail {

Alarm::Alarm() : fd_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "gort: timerfd_create");
}

void Alarm::close() noexcept {
  const std::lock_guard held(lock_);
  if (fd_ >= 0) ::close(fd_);
  fd_ = -1;
}

// Setting the timer also clears an expiry, so nobody ever reads the descriptor.
void Alarm::arm(Nanos at) noexcept {
  at_ = at;
  armedFor_ = at;
  const itimerspec setting{.it_value = at == kNever ? timespec{} : toTimespec(at)};
  rawSyscall(SYS_timerfd_settime, fd_, TFD_TIMER_ABSTIME, &setting, nullptr);
}

void Alarm::ringNow() noexcept {
  constexpr Nanos kLongAgo = 1;
  const std::lock_guard held(lock_);
  latest_ = kLongAgo;
  if (at_ > kLongAgo) arm(kLongAgo);
}

void Alarm::notify() noexcept {
  {
    const std::lock_guard held(lock_);
    if (!dozing_) {
      latest_ = std::min<Nanos>(latest_, at_);  // the look that is coming will do, if it does come
      return;
    }
  }
  ringNow();
}

void Alarm::set(Nanos at, bool mayPostpone) noexcept {
  const std::lock_guard held(lock_);
  dozing_ = false;
  latest_ = std::min<Nanos>(latest_, at + patience_);
  at = std::min<Nanos>(at, latest_);
  if (at < at_ || (mayPostpone && at > at_)) arm(at);
}

void Alarm::longSliceBegins(Nanos now, Nanos lookAt, Nanos watchAt) noexcept {
  const std::lock_guard held(lock_);
  Nanos at = std::min(lookAt, watching_ ? kNever : watchAt);
  latest_ = std::min<Nanos>(latest_, now + patience_);
  at = std::min<Nanos>(at, latest_);
  at = std::max(at, restedAt_);
  if (soleP_) {
    dozing_ = true;
  } else {
    at = std::min<Nanos>(at, at_);  // another P may need the look that is coming
  }
  if (at != at_) arm(at);
}

void Alarm::rest() noexcept {
  if (!soleP_ || dozing_) return;
  const std::lock_guard held(lock_);
  if (dozing_ || at_ >= latest_) return;
  dozing_ = true;
  arm(latest_);
}

bool Alarm::isWatchingUntil(Nanos time) noexcept {
  if (!dozing_) return false;
  const std::lock_guard held(lock_);
  return dozing_ && watching_ && at_ <= time;
}

void Alarm::beginLook() noexcept {
  {
    const std::lock_guard held(lock_);
    dozing_ = true;
    watching_ = false;
    at_ = kNever;
    latest_ = kNever;
  }
  fullFence();  // [alarm-or-see]
}

void Alarm::endLook(const Plan& plan, Nanos now) noexcept {
  const std::lock_guard held(lock_);
  if (plan.ticking) dozing_ = false;
  watching_ = plan.watching;
  soleP_ = plan.soleP;
  restedAt_ = nanotime() + kRest;
  horizon_ = plan.horizon;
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
