#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <system_error>
#include <utility>

namespace gort {

using Clock = std::chrono::steady_clock;

/// Nanoseconds, from any std::chrono::duration. Beyond a century either way it saturates, where
/// std::chrono would overflow.
struct Duration : std::chrono::nanoseconds {
  static constexpr std::chrono::nanoseconds kLongest = std::chrono::years(100);

  constexpr Duration() noexcept : std::chrono::nanoseconds(0) {}
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> time) noexcept
      : std::chrono::nanoseconds(kLongest) {
    constexpr std::chrono::duration<double> kLimit = kLongest;
    if (time <= -kLimit && time < time.zero()) {
      *this *= -1;
    } else if (time < kLimit) {
      *this -= kLongest - std::chrono::ceil<std::chrono::nanoseconds>(time);
    }
  }
};

/// When a wait gives up: at a time, on a stop request, at the first of both, or (by default) never.
/// The wait then fails with std::errc::timed_out or std::errc::operation_canceled. A call that can
/// finish without waiting does so, whatever its deadline.
class Deadline {
 public:
  Deadline() noexcept = default;
  Deadline(std::stop_token stop) noexcept : stop_(std::move(stop)) {}
  Deadline(Clock::time_point at, std::stop_token stop = {}) noexcept
      : at_(at), stop_(std::move(stop)) {}
  template <class Unit>
  Deadline(std::chrono::time_point<Clock, Unit> at, std::stop_token stop = {}) noexcept
      : stop_(std::move(stop)) {
    const Duration time = at.time_since_epoch();
    if (time < Duration::kLongest) at_ = Clock::time_point(time);
  }
  /// Counts from now. A century or more means never.
  template <class Rep, class Period>
  Deadline(std::chrono::duration<Rep, Period> in, std::stop_token stop = {}) noexcept
      : stop_(std::move(stop)) {
    const Duration time = in;
    if (time < Duration::kLongest) at_ = Clock::now() + std::max<Clock::duration>(time, {});
  }

  /// Clock::time_point::max() if no time is set.
  Clock::time_point at() const noexcept { return at_; }
  const std::stop_token& stopToken() const noexcept { return stop_; }

  /// What a wait would fail with now; zero while it may go on.
  std::error_code error() const noexcept {
    if (stop_.stop_requested()) return std::make_error_code(std::errc::operation_canceled);
    if (at_ != Clock::time_point::max() && Clock::now() >= at_) {
      return std::make_error_code(std::errc::timed_out);
    }
    return {};
  }

 private:
  Clock::time_point at_ = Clock::time_point::max();
  std::stop_token stop_;
};

}  // namespace gort
