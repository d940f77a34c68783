#include "core/timers.h"

namespace gort::detail {
namespace {

// Half a ring, so that a mass of timers neither spills nor keeps the lock for long.
constexpr int kBatch = 128;

}  // namespace

void Timers::publish() noexcept {
  next_ = timers_.empty() ? kNever : timers_.begin()->when_;
  size_ = timers_.size();
}

bool Timers::add(Timer& timer, Nanos when) noexcept {
  const Locked held(lock_);
  const bool first = when < next_;
  timer.when_ = when;
  timer.home_.store(this, std::memory_order_release);
  timers_.insert(timers_.end(), timer);  // most come in order
  publish();
  return first;
}

bool Timers::remove(Timer& timer) noexcept {
  Timers* home = timer.home_.load(std::memory_order_acquire);  // [timer-home]
  if (home == nullptr) return false;
  const Locked held(home->lock_);
  if (timer.home_.load(std::memory_order_relaxed) != home) return false;
  home->timers_.erase(home->timers_.iterator_to(timer));
  timer.home_.store(nullptr, std::memory_order_release);
  home->publish();
  return true;
}

GList Timers::fire(Nanos now) noexcept {
  GList woken;
  if (next_ > now) return woken;
  const Locked held(lock_);
  for (int i = 0; i < kBatch && !timers_.empty() && timers_.begin()->when_ <= now; ++i) {
    Timer& timer = *timers_.begin();
    timers_.erase(timers_.begin());
    timer.when_ = timer.fire_(timer, now, woken);
    if (timer.when_ != kNever) {
      timers_.insert(timer);
    } else {
      timer.home_.store(nullptr, std::memory_order_release);  // [timer-home] it may be gone now
    }
  }
  publish();
  return woken;
}

void Timers::clear() noexcept {
  const Locked held(lock_);
  timers_.clear_and_dispose(
      [](Timer* timer) { timer->home_.store(nullptr, std::memory_order_release); });
  publish();
}

}  // namespace gort::detail
