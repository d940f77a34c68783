// Percentiles in fixed memory, so that recording never allocates or faults during a run.
#pragma once

#include <cstdint>
#include <vector>

#include "clock.h"

namespace gort::load {

class Histogram {
 public:
  /// How far above the true value a percentile may be: 0.1%, or 3% in a thirtieth of the memory.
  enum class Grain { kFine = 10, kCoarse = 5 };

  Histogram() : Histogram(Grain::kFine) {}
  explicit Histogram(Grain grain);

  void record(Duration value);
  /// Raises `value` to the largest that record() has been given.
  void recordBehind(Duration value);

  /// The nearest-rank percentile for a `fraction` in [0, 1]; zero if nothing was recorded.
  /// Never below the true value.
  Duration percentile(double fraction) const;

  Duration max() const { return max_; }
  std::uint64_t count() const { return count_; }

 private:
  void add(Duration value);

  int bits_;
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Duration max_{};
  Duration floor_{};  // for recordBehind()
};

}  // namespace gort::load
