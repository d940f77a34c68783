#include "os/futex.h"

#include <gort/arch/cpu.h>
#include <gort/internal/syscall.h>
#include <linux/futex.h>

#include <cerrno>

namespace gort::detail {
namespace {

// About a microsecond: longer than any critical section whose owner is on a core.
constexpr int kSpins = 20;

}  // namespace

bool futexWait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Nanos until) noexcept {
  const timespec at = toTimespec(until);
  return rawSyscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                    until == kNever ? nullptr : &at, nullptr, FUTEX_BITSET_MATCH_ANY) != -ETIMEDOUT;
}

void futexWake(std::atomic<std::uint32_t>* word) noexcept {
  rawSyscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

void napThread(Nanos duration) noexcept {
  const timespec time = toTimespec(duration);
  rawSyscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, nullptr);
}

void yieldThread() noexcept { rawSyscall(SYS_sched_yield); }

void Backoff::pause() noexcept {
  // Not sched_yield: beside a busy thread it gives away a whole kernel slice.
  if (++rounds_ <= 4 * kSpins) {
    arch::relax();
  } else {
    napThread(20 * kMicro);
  }
}

void Lock::lockSlow() noexcept {
  for (int spin = 0; spin < kSpins; ++spin) {
    arch::relax();
    std::uint32_t seen = word_.load(std::memory_order_relaxed);
    if (seen == kFree && word_.compare_exchange_weak(seen, kTaken, std::memory_order_acquire)) {
      return;
    }
  }
  while (word_.exchange(kContended, std::memory_order_acquire) != kFree) {
    futexWait(word_, kContended, kNever);
  }
}

bool Note::wait(Nanos until) noexcept {
  std::uint32_t expected = kClear;
  if (word_.compare_exchange_strong(expected, kAsleep, std::memory_order_relaxed)) {
    while (futexWait(word_, kAsleep, until) && word_.load(std::memory_order_relaxed) == kAsleep) {
    }
  }
  return word_.exchange(kClear, std::memory_order_acquire) == kPosted;
}

}  // namespace gort::detail
