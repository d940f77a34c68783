// A P's latest runs, for whoever asks what it did instead of running them. Its M writes it, and any
// thread may read it.
//
// A reader may see a bundle half updated, which is off by one short run. It keeps clear of the
// slots that are about to be reused. Short runs are bundled, so the log reaches most of a second
// back at least, however busy the P is.
#pragma once

#include <gort/internal/recent_runs.h>

#include <array>
#include <atomic>

namespace gort::detail {

class RunLog {
 public:
  RunLog() noexcept {}  // NOLINT: the slots' pages stay untouched until they are needed

  void add(Nanos from, Nanos to, Nanos lost, Label label, std::uint64_t goroutine) noexcept {
    const std::uint64_t count = count_.load(std::memory_order_relaxed);
    const Nanos length = to - from;
    put(end_, to);
    for (std::uint64_t n = count; length < kShort && n > 0 && count - n < kLabelsInTurn; --n) {
      Slot& slot = slots_[(n - 1) % kSlots];
      if (to - slot.from > kBundle || !slot.isShort) break;
      if (slot.label != label) continue;
      put(slot.to, to);
      put(slot.busy, slot.busy + length);
      put(slot.lost, slot.lost + lost);
      put(slot.count, slot.count + 1);
      return;
    }
    Slot& slot = slots_[count % kSlots];
    put(slot.from, from);
    put(slot.to, to);
    put(slot.busy, length);
    put(slot.lost, lost);
    put(slot.goroutine, goroutine);
    put(slot.count, 1U);
    put(slot.label, label);
    slot.isShort = length < kShort;
    count_.store(count + 1, std::memory_order_release);  // [run-publish]
  }

  /// Of the last run.
  Nanos end() const noexcept { return get(end_); }

  /// See forEachRecentRun().
  Nanos visit(int proc, Nanos from, Nanos to, const auto& visitor) const {
    Nanos oldest = to;
    for (std::uint64_t n = count_.load(std::memory_order_acquire); n-- > 0;) {  // [run-publish]
      const Slot& slot = slots_[n % kSlots];
      const Runs runs{get(slot.from),
                      get(slot.to),
                      get(slot.busy),
                      get(slot.lost),
                      get(slot.goroutine),
                      get(slot.count),
                      static_cast<std::int16_t>(proc),
                      get(slot.label)};
      if (count_.load(std::memory_order_acquire) - n > kSlots - kClearance) return oldest;
      if (runs.to + kBundle < from) break;
      if (runs.from < to && runs.to > from) visitor(runs);
      oldest = std::clamp(runs.from, from, to);
    }
    return from;
  }

 private:
  static constexpr Nanos kShort = 200 * kMicro;
  static constexpr Nanos kBundle = kMilli;
  static constexpr std::uint64_t kLabelsInTurn = 6;
  static constexpr std::uint64_t kSlots = 4096;
  static constexpr std::uint64_t kClearance = 64;

  struct Slot {
    Nanos from, to, busy, lost;
    std::uint64_t goroutine;
    std::uint32_t count;
    union {
      Label label;
    };
    bool isShort;  // the writer's

    Slot() noexcept {}  // NOLINT: as above
  };

  template <class T>
  static void put(T& field, T value) noexcept {
    std::atomic_ref(field).store(value, std::memory_order_relaxed);
  }
  template <class T>
  static T get(const T& field) noexcept {
    return std::atomic_ref(const_cast<T&>(field)).load(std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> count_{0};
  Nanos end_ = 0;
  std::array<Slot, kSlots> slots_;
};

}  // namespace gort::detail
