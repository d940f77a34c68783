// Blocking a thread without libc, whose locks a held goroutine may own.
// Go counterpart: lock_futex.go.
#pragma once

#include <gort/internal/clock.h>

#include <atomic>
#include <cstdint>

#include "base/guarded.h"

namespace gort::detail {

/// Sleeps while `word` is `expected`. May return for no reason. False once `until` has passed.
bool futexWait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Nanos until) noexcept;
/// Touches no memory, so `word` may be gone already.
void futexWake(std::atomic<std::uint32_t>* word) noexcept;

void napThread(Nanos duration) noexcept;
void yieldThread() noexcept;

/// Call it in a loop that waits for another thread's next few instructions.
class Backoff {
 public:
  void pause() noexcept;

 private:
  int rounds_ = 0;
};

/// A mutex between threads. A goroutine takes it only inside a Section.
class GORT_THREAD_SAFETY(capability("mutex")) Lock {
 public:
  void lock() noexcept GORT_THREAD_SAFETY(acquire_capability, no_thread_safety_analysis) {
    std::uint32_t expected = kFree;
    if (!word_.compare_exchange_strong(expected, kTaken, std::memory_order_acquire)) lockSlow();
  }
  void unlock() noexcept GORT_THREAD_SAFETY(release_capability, no_thread_safety_analysis) {
    if (word_.exchange(kFree, std::memory_order_release) == kContended) futexWake(&word_);
  }

 private:
  static constexpr std::uint32_t kFree = 0, kTaken = 1, kContended = 2;
  void lockSlow() noexcept;

  std::atomic<std::uint32_t> word_{kFree};
};

class GORT_THREAD_SAFETY(scoped_lockable) Locked {
 public:
  explicit Locked(Lock& lock) noexcept GORT_THREAD_SAFETY(acquire_capability(lock)) : lock_(lock) {
    lock.lock();
  }
  ~Locked() GORT_THREAD_SAFETY(release_capability) { lock_.unlock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  Lock& lock_;
};

/// Wakes one thread, now or at its next wait(). Posts do not add up.
class Note {
 public:
  /// True if it was posted; false if `until` came first.
  bool wait(Nanos until = kNever) noexcept;

  void post() noexcept {
    if (mark()) rouse();
  }
  /// post() in two steps, so that the system call can be made after a lock is released.
  [[nodiscard]] bool mark() noexcept {
    return word_.exchange(kPosted, std::memory_order_release) == kAsleep;
  }
  void rouse() noexcept { futexWake(&word_); }

 private:
  static constexpr std::uint32_t kClear = 0, kPosted = 1, kAsleep = 2;

  std::atomic<std::uint32_t> word_{kClear};
};

}  // namespace gort::detail
