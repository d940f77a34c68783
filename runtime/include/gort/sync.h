// Locks and counters that park the goroutine, not its thread. Plain threads may use them too.
#pragma once

#include <gort/deadline.h>
#include <gort/detail/wait_queue.h>
#include <gort/go.h>
#include <gort/result.h>

#include <atomic>
#include <cstdint>

namespace gort {

/// A lock that may be held across a wait, and released by another goroutine. Not recursive.
/// A waiter that has been passed over for a millisecond gets it next.
class Mutex {
 public:
  constexpr Mutex() noexcept = default;

  /// Waits.
  void lock() {
    if (!try_lock()) (void)lockSlow({});
  }
  /// Waits. Fails: as the deadline says.
  Result<> lock(const Deadline& by) { return try_lock() ? Result<>() : lockSlow(by); }
  bool try_lock() noexcept {
    return (state_.fetch_or(kLocked, std::memory_order_acquire) & kLocked) == 0;
  }
  void unlock() noexcept {
    std::uint32_t expected = kLocked;
    if (!state_.compare_exchange_strong(expected, 0, std::memory_order_release)) unlockSlow();
  }

 private:
  static constexpr std::uint32_t kLocked = 1;
  static constexpr std::uint32_t kQueued = 2;

  Result<> lockSlow(const Deadline& by);
  void unlockSlow() noexcept;

  std::atomic<std::uint32_t> state_{0};
  detail::WaitQueue waiters_;
};

/// A count of permits, handed out in order of arrival.
class Semaphore {
 public:
  explicit Semaphore(std::int64_t permits);

  /// Waits.
  void acquire() { (void)acquire({}); }
  /// Waits. Fails: as the deadline says.
  Result<> acquire(const Deadline& by);
  bool tryAcquire() noexcept;
  void release(std::int64_t permits = 1) noexcept;

 private:
  std::int64_t permits_;  // guarded by waiters_.lock
  detail::WaitQueue waiters_;
};

/// Counts unfinished work.
class WaitGroup {
 public:
  constexpr WaitGroup() noexcept = default;

  void add(std::int64_t delta) noexcept;
  void done() noexcept { add(-1); }

  /// Starts `f` as a goroutine that is counted until it has returned and been destroyed.
  template <std::invocable F>
  void go(F&& f) {
    add(1);
    try {
      detail::spawn(Counted<std::decay_t<F>>{this, std::forward<F>(f)});
    } catch (...) {
      done();
      throw;
    }
  }

  /// Waits until the count is zero.
  void wait() { (void)wait({}); }
  /// Waits. Fails: as the deadline says.
  Result<> wait(const Deadline& by);

 private:
  template <class F>
  struct Counted {
    WaitGroup* group;
    F body;
    void operator()() { body(); }
    detail::Epilogue epilogue() const noexcept {
      return {[](void* self) noexcept { static_cast<WaitGroup*>(self)->done(); }, group};
    }
  };

  std::atomic<std::int64_t> count_{0};  // reaches zero only under waiters_.lock
  detail::WaitQueue waiters_;
};

}  // namespace gort
