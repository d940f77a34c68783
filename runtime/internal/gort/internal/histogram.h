// A Histogram that any thread may read while it is written.
#pragma once

#include <gort/internal/nanos.h>
#include <gort/stats.h>

#include <algorithm>
#include <atomic>
#include <bit>

namespace gort::detail {

class LiveHistogram {
 public:
  /// For one writer at a time.
  void add(Nanos time, std::uint64_t weight) noexcept {
    auto& count = counts_[bucketOf(time)];
    count.store(count.load(kAny) + weight, kAny);
    sum_.store(sum_.load(kAny) + time * static_cast<Nanos>(weight), kAny);
  }

  /// For any number of writers.
  void addShared(Nanos time, std::uint64_t weight) noexcept {
    counts_[bucketOf(time)].fetch_add(weight, kAny);
    sum_.fetch_add(time * static_cast<Nanos>(weight), kAny);
  }

  void addTo(Histogram& total) const noexcept {
    for (std::size_t i = 0; i < counts_.size(); ++i) total.counts[i] += counts_[i].load(kAny);
    total.sum += std::chrono::nanoseconds(sum_.load(kAny));
  }

 private:
  static constexpr auto kAny = std::memory_order_relaxed;

  static constexpr int bucketOf(Nanos time) noexcept {
    const auto micros = static_cast<std::uint64_t>(std::max<Nanos>(time - 1, 0) / kMicro);
    return std::min(static_cast<int>(std::bit_width(micros)), Histogram::kBuckets - 1);
  }

  std::atomic<Nanos> sum_{0};
  std::array<std::atomic<std::uint64_t>, Histogram::kBuckets> counts_{};
};

}  // namespace gort::detail
