// Time as a channel, for a select. To just wait, use sleep() or a Deadline.
#pragma once

#include <gort/chan.h>

namespace gort {

namespace detail {
class ChanTimer;
}

/// Sends the time on its channel once, after a delay. Make it while run() is running.
class Timer {
 public:
  explicit Timer(Duration delay) : Timer(delay, false) {}
  ~Timer();
  Timer(Timer&&) noexcept;
  Timer& operator=(Timer&&) noexcept;

  const Chan<Clock::time_point>& chan() const noexcept { return chan_; }

  /// Afterwards the channel is empty and stays so. Returns true if a time was still to be received.
  bool stop() noexcept;
  /// Stops it, with the same result, and starts it anew.
  bool reset(Duration delay);

 private:
  friend class Ticker;
  Timer(Duration delay, bool repeats);

  Chan<Clock::time_point> chan_{1};
  std::unique_ptr<detail::ChanTimer> timer_;
};

/// Sends the time on its channel once a period, without drift. A slow receiver misses ticks.
/// Throws: std::invalid_argument unless the period is positive.
class Ticker {
 public:
  explicit Ticker(Duration period) : timer_(period, true) {}

  const Chan<Clock::time_point>& chan() const noexcept { return timer_.chan(); }
  void stop() noexcept { timer_.stop(); }
  void reset(Duration period) { timer_.reset(period); }

 private:
  Timer timer_;
};

}  // namespace gort
