#include "mix.h"

#include <algorithm>

namespace gort::load {

// With the schedule's own seed, the last URL would always come before the longest gaps.
Mix::Mix(const std::vector<double>& weights, std::uint64_t seed) : random_(~seed) {
  const double largest = std::ranges::max(weights);  // so that the sum cannot overflow
  double sum = 0;
  for (const double weight : weights) bounds_.push_back(sum += weight / largest);
}

std::size_t Mix::pick() {
  // std::discrete_distribution differs between standard libraries; a seed should not.
  const double point = static_cast<double>(random_() >> 11) * 0x1p-53 * bounds_.back();
  return std::upper_bound(bounds_.begin(), bounds_.end() - 1, point) - bounds_.begin();
}

}  // namespace gort::load
