#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <system_error>
#include <utility>

namespace gort {

using Clock = std::chrono::steady_clock;

/// When a wait gives up: at a time, on a stop request, at the first of both, or (by default) never.
/// The wait then fails with std::errc::timed_out or std::errc::operation_canceled. A call that can
/// finish without waiting does so, whatever its deadline.
class Deadline {
 public:
  Deadline() noexcept = default;
  Deadline(std::stop_token stop) noexcept : stop_(std::move(stop)) {}
  Deadline(Clock::time_point at, std::stop_token stop = {}) noexcept
      : at_(at), stop_(std::move(stop)) {}
  /// Counts from now. A century or more means never.
  template <class Rep, class Period>
  Deadline(std::chrono::duration<Rep, Period> in, std::stop_token stop = {}) noexcept
      : stop_(std::move(stop)) {
    constexpr std::chrono::duration<double> kCentury = std::chrono::years(100);
    if (in < kCentury) {
      at_ = Clock::now() + std::chrono::ceil<Clock::duration>(std::max(in, in.zero()));
    }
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
