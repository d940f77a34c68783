// Requests of every size, for a chart of latency against work. Each size has its own quota, or the
// many small ones would hide the rest.
#pragma once

#include <gort/internal/slow_request.h>

#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include "spin_guard.h"

namespace gort::http::detail {

/// Any goroutine or thread may use it.
class WorkSamples {
 public:
  bool isOn() const noexcept { return on_.load(std::memory_order_relaxed); }
  void setOn(bool on) noexcept { on_.store(on, std::memory_order_relaxed); }

  void offer(const WorkSample& sample) noexcept {
    std::atomic<Nanos>& due = due_[std::bit_width(static_cast<std::uint64_t>(sample.work))];
    if (sample.at < due.load(std::memory_order_relaxed)) return;
    due.store(sample.at + kPeriod, std::memory_order_relaxed);
    const SpinGuard held(lock_);
    samples_.add(sample);
  }

  std::vector<WorkSample> take() {
    Samples taken;
    {
      const SpinGuard held(lock_);
      taken = samples_;
      samples_.clear();
    }
    return {taken.all().begin(), taken.all().end()};
  }

 private:
  using Samples = Few<WorkSample, 128>;
  static constexpr Nanos kPeriod = 40 * gort::detail::kMilli;

  std::atomic<bool> on_{false};
  alignas(64) std::atomic<bool> lock_{false};
  std::array<std::atomic<Nanos>, 65> due_{};  // by the logarithm of the work
  Samples samples_;
};

}  // namespace gort::http::detail
