// Small kinds of shared variable, named for how they are shared.
#pragma once

#include <gort/internal/sanitizer.h>

#include <atomic>
#include <cstdint>

namespace gort::detail {

inline constexpr std::size_t kCacheLine = 64;

/// One thread at a time writes it, and any may read it. It orders nothing.
template <class T>
class Relaxed {
 public:
  constexpr Relaxed(T value = {}) noexcept : value_(value) {}
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;

  T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  operator T() const noexcept { return get(); }
  T operator->() const noexcept { return get(); }
  Relaxed& operator=(T value) noexcept {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  void operator++() noexcept { *this = static_cast<T>(get() + 1); }
  void operator--() noexcept { *this = static_cast<T>(get() - 1); }

 private:
  std::atomic<T> value_;
};

/// The same for a pointer that readers may follow: they see its target constructed.
template <class T>
class Published {
 public:
  T* get() const noexcept { return pointer_.load(std::memory_order_acquire); }
  operator T*() const noexcept { return get(); }
  T* operator->() const noexcept { return get(); }
  Published& operator=(T* pointer) noexcept {
    pointer_.store(pointer, std::memory_order_release);
    return *this;
  }

 private:
  std::atomic<T*> pointer_{nullptr};
};

using Counter = Relaxed<std::uint64_t>;

/// Orders earlier stores before later loads.
inline void fullFence() noexcept {
#if GORT_TSAN
  // TSan has no fences. A locked instruction is one to the CPU, and tells TSan nothing false.
  std::atomic<int> own{0};
  own.fetch_add(1);
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// A fullFence() for code that follows an atomic read-modify-write, which on x86-64 is one already.
inline void fenceAfterAtomic() noexcept {
#ifndef __x86_64__
  fullFence();
#endif
}

/// Orders accesses as this thread's own signal handler sees them.
inline void signalFence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

/// The atomics of the protocols that are written as templates, so that a model checker can run the
/// same code on its own.
struct StdSync {
  template <class T>
  using Atomic = std::atomic<T>;
};

}  // namespace gort::detail
