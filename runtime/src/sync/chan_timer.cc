// Timer and Ticker: a runtime timer that sends on a channel of one.
#include <gort/timer.h>

#include <stdexcept>

#include "sync/channel.h"

namespace gort {

class detail::ChanTimer : detail::Timer {
 public:
  ChanTimer(Channel& channel, bool repeats) noexcept
      : Timer(onFire), channel_(channel), repeats_(repeats) {}
  ~ChanTimer() { restart(std::nullopt); }

  bool restart(std::optional<std::chrono::nanoseconds> delay) noexcept {
    const Section section(MayMove::kNo);
    spinLock(lock_);
    bool unreceived = stop();
    Clock::time_point stale;
    unreceived |= channelRecv(&channel_, &stale, nullptr) == std::errc();
    if (delay) {
      period_ = std::max<Nanos>(delay->count(), 0);
      due_ = nanotime() + period_;
      start(due_);
    }
    spinUnlock(lock_);
    return unreceived;
  }

  bool repeats() const noexcept { return repeats_; }

 private:
  static Nanos onFire(Timer& self, Nanos now, GList& woken) noexcept {
    auto& timer = static_cast<ChanTimer&>(self);
    const Clock::time_point time{std::chrono::nanoseconds(now)};
    spinLock(timer.channel_.lock);
    Waiter* receiver = timer.channel_.trySend(&time).partner;
    spinUnlock(timer.channel_.lock);
    if (G* g = receiver != nullptr ? receiver->release() : nullptr) append(woken, *g);
    if (!timer.repeats_) return kNever;
    return timer.due_ += ((now - timer.due_) / timer.period_ + 1) * timer.period_;
  }

  Channel& channel_;
  const bool repeats_;
  std::atomic<bool> lock_{false};  // keeps restarts apart
  Nanos period_ = 0;
  Nanos due_ = 0;
};

Timer::Timer(Duration delay, bool repeats)
    : timer_(std::make_unique<detail::ChanTimer>(*detail::ChanAccess::of(chan_), repeats)) {
  reset(delay);
}

Timer::~Timer() = default;
Timer::Timer(Timer&&) noexcept = default;

Timer& Timer::operator=(Timer&& other) noexcept {
  timer_ = std::move(other.timer_);  // first, since the old one refers to the old channel
  chan_ = std::move(other.chan_);
  return *this;
}

bool Timer::stop() noexcept { return timer_ && timer_->restart(std::nullopt); }

bool Timer::reset(Duration delay) {
  if (!timer_) throw std::logic_error("gort: reset of a Timer that has been moved from");
  if (timer_->repeats() && delay.count() <= 0) {
    throw std::invalid_argument("gort: a Ticker's period must be positive");
  }
  return timer_->restart(delay);
}

}  // namespace gort
