// The latest events of one writer, for any number of readers that it never waits for.
//
// Invariant [ring-lap]: the writer publishes event n before it overwrites the slot of event
// n + 1 - kSlots. So a reader that copies slots and then reads the count again knows which of its
// copies may be torn.
// Not chosen: dropping new events when it is full. One slow reader would blind the others.
#pragma once

#include <gort/trace.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>
#include <vector>

#include "base/atomics.h"

namespace gort::detail {

template <std::uint64_t kSlots>
class EventRing {
 public:
  /// One thread at a time.
  void push(const TraceEvent& event) noexcept {
    const std::uint64_t count = count_.load(std::memory_order_relaxed);
    const auto words = std::bit_cast<Words<std::uint64_t>>(event);
    auto& slot = slots_[count % kSlots];
    for (std::size_t i = 0; i < words.size(); ++i) {
      slot[i].store(words[i], std::memory_order_release);  // [ring-lap]
    }
    count_.store(count + 1, std::memory_order_release);  // [ring-publish]
  }

  std::uint64_t count() const noexcept {
    return count_.load(std::memory_order_acquire);  // [ring-publish]
  }

  /// Appends the events from number `next` on, and moves `next` past them. Returns how many of them
  /// had been overwritten.
  std::uint64_t read(std::uint64_t& next, std::vector<TraceEvent>& into) const {
    const std::uint64_t end = count();
    const std::uint64_t first = std::max(next, firstIntact(end));
    const auto start = std::ssize(into);
    into.reserve(into.size() + (end - first));
    for (std::uint64_t n = first; n < end; ++n) {
      Words<std::uint64_t> words;
      for (std::size_t i = 0; i < words.size(); ++i) {
        words[i] = slots_[n % kSlots][i].load(std::memory_order_acquire);  // [ring-lap]
      }
      into.push_back(std::bit_cast<TraceEvent>(words));
    }
    const std::uint64_t intact = std::clamp(firstIntact(count()), first, end);
    into.erase(into.begin() + start, into.begin() + start + (intact - first));
    return intact - std::exchange(next, end);
  }

 private:
  template <class Word>
  using Words = std::array<Word, sizeof(TraceEvent) / sizeof(Word)>;
  static_assert(std::has_unique_object_representations_v<TraceEvent>, "padding cannot be copied");

  static constexpr std::uint64_t firstIntact(std::uint64_t count) noexcept {
    return count < kSlots ? 0 : count + 1 - kSlots;
  }

  alignas(kCacheLine) std::atomic<std::uint64_t> count_{0};
  alignas(kCacheLine) std::array<Words<std::atomic<std::uint64_t>>, kSlots> slots_{};
};

}  // namespace gort::detail
