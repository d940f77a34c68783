// A P's local queue: a ring that its owner fills, and that the owner and thieves drain.
//
// Invariant: only the owner writes slots and `tail_`. Whoever advances `head_` by CAS owns the
// items that it read beforehand; a failed CAS means that those reads may be stale and are dropped.
// Not chosen: a Chase-Lev deque. Its owner pops the newest item, and goroutines expect FIFO.
// Go counterpart: runqput, runqget, runqsteal.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/atomics.h"

namespace gort::detail {

template <class T, std::uint32_t kSlots = 256, class Sync = StdSync>
class RunQueue {
  static_assert(kSlots >= 2 && (kSlots & (kSlots - 1)) == 0, "the indices wrap around");

 public:
  static constexpr std::uint32_t kHalf = kSlots / 2;

  /// From any thread. Never 0 if an item stayed in the queue throughout the call.
  std::uint32_t size() const noexcept {
    const std::uint32_t head = head_.load(std::memory_order_acquire);
    const std::uint32_t size = tail_.load(std::memory_order_relaxed) - head;
    return size < kSlots ? size : kSlots;
  }
  bool empty() const noexcept { return size() == 0; }

  /// From any thread, for display: the first items, any of which may have left already.
  template <class Visit>
  void peek(std::uint32_t most, Visit&& visit) const noexcept {
    const std::uint32_t head = head_.load(std::memory_order_acquire);
    const std::uint32_t size = tail_.load(std::memory_order_acquire) - head;  // [runq-publish]
    for (std::uint32_t i = 0; i < size && i < most; ++i) {
      visit(slots_[(head + i) % kSlots].load(std::memory_order_relaxed));
    }
  }

  /// From any thread. True if the item stayed in the queue throughout the call.
  bool contains(T item) const noexcept {
    bool found = false;
    peek(kSlots, [&](T each) { found |= each == item; });
    return found;
  }

  /// Owner. False if it is full.
  bool tryPush(T item) noexcept {
    const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - head_.load(std::memory_order_acquire) == kSlots) return false;  // [runq-free]
    slot(tail).store(item, std::memory_order_relaxed);  // covered by [runq-publish]
    tail_.store(tail + 1, std::memory_order_release);   // [runq-publish]
    return true;
  }

  /// Owner. A full ring passes its older half, and then `item`, to `spill`.
  template <class Spill>
  void push(T item, Spill&& spill) noexcept {
    while (!tryPush(item)) {
      const std::uint32_t head = tail_.load(std::memory_order_relaxed) - kSlots;
      if (!claim(head, kHalf)) continue;
      // Safe after the claim, since only we could overwrite these slots.
      for (std::uint32_t i = 0; i < kHalf; ++i)
        spill(slot(head + i).load(std::memory_order_relaxed));
      return spill(item);
    }
  }

  /// Owner. T{} if empty.
  T pop() noexcept {
    for (;;) {
      const std::uint32_t head = head_.load(std::memory_order_relaxed);
      if (head == tail_.load(std::memory_order_relaxed)) return T{};
      if (claim(head, 1)) return slot(head).load(std::memory_order_relaxed);
    }
  }

  /// Owner, whose ring is empty. Moves the older half of `victim`, rounded up, into this ring, and
  /// returns how many that was.
  std::uint32_t stealHalf(RunQueue& victim) noexcept {
    const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
    // [runq-free] Our own thieves must be done with the slots that we are about to fill.
    if (head_.load(std::memory_order_acquire) != tail) return 0;
    for (;;) {
      const std::uint32_t head = victim.head_.load(std::memory_order_acquire);
      const std::uint32_t size =
          victim.tail_.load(std::memory_order_acquire) - head;  // [runq-publish]
      if (size == 0) return 0;
      if (size > kSlots) continue;  // the two loads are from different moments
      const std::uint32_t count = size - size / 2;
      for (std::uint32_t i = 0; i < count; ++i) {
        slot(tail + i).store(victim.slot(head + i).load(std::memory_order_relaxed),
                             std::memory_order_relaxed);
      }
      if (victim.claim(head, count)) {
        tail_.store(tail + count, std::memory_order_release);  // [runq-publish]
        return count;
      }
    }
  }

 private:
  template <class U>
  using Atomic = typename Sync::template Atomic<U>;

  Atomic<T>& slot(std::uint32_t index) noexcept { return slots_[index % kSlots]; }

  // [runq-free] The release orders a thief's reads of the slots before the owner reuses them.
  bool claim(std::uint32_t head, std::uint32_t count) noexcept {
    return head_.compare_exchange_strong(head, head + count, std::memory_order_release,
                                         std::memory_order_relaxed);
  }

  Atomic<std::uint32_t> head_{0};
  Atomic<std::uint32_t> tail_{0};
  std::array<Atomic<T>, kSlots> slots_{};
};

}  // namespace gort::detail
