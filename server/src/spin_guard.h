#pragma once

#include <gort/internal/section.h>

#include <atomic>

namespace gort::http::detail {

/// Holds a spin lock inside a Section, so that its owner cannot be preempted and a plain thread
/// never waits on a starved goroutine.
class SpinGuard {
 public:
  explicit SpinGuard(std::atomic<bool>& lock) noexcept : lock_(lock) {
    gort::detail::spinLock(lock_);
  }
  ~SpinGuard() { gort::detail::spinUnlock(lock_); }
  SpinGuard(const SpinGuard&) = delete;
  SpinGuard& operator=(const SpinGuard&) = delete;

 private:
  gort::detail::Section section_{gort::detail::MayMove::kNo};
  std::atomic<bool>& lock_;
};

}  // namespace gort::http::detail
