#pragma once

#include <gort/internal/clock.h>

namespace gort::detail {

/// A timer that any thread may set, and any may wait for together with another descriptor.
class TimerFd {
 public:
  /// Throws: std::system_error.
  TimerFd();
  ~TimerFd() { close(); }
  TimerFd(const TimerFd&) = delete;
  TimerFd& operator=(const TimerFd&) = delete;

  /// Setting it does nothing afterwards.
  void close() noexcept;
  /// Also forgets that it has rung, so nobody ever reads it.
  void set(Nanos at) const noexcept;

  struct Ready {
    bool timer;
    bool other;
  };
  /// `other` may be -1. May return with neither.
  Ready wait(int other) const noexcept;

 private:
  int fd_;
};

}  // namespace gort::detail
