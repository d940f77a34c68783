// Which URL each request goes to.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace gort::load {

class Mix {
 public:
  /// The weights are positive and finite, and there is at least one.
  Mix(const std::vector<double>& weights, std::uint64_t seed);

  /// The index of the next request's URL.
  std::size_t pick();

 private:
  std::vector<double> bounds_;  // running sums of the weights
  std::mt19937_64 random_;
};

}  // namespace gort::load
