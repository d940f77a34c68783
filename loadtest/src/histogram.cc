#include "histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace gort::load {
namespace {

// Each power of two is cut into 1,024 buckets; values under 2,048 ns get one each.
constexpr std::uint64_t kPerOctave = 1024;

constexpr std::size_t bucketOf(std::uint64_t value) {
  const auto shift = static_cast<std::uint64_t>(std::bit_width(value / (2 * kPerOctave)));
  return shift * kPerOctave + (value >> shift);
}

constexpr std::uint64_t topOf(std::size_t bucket) {
  const std::uint64_t shift = bucket < kPerOctave ? 0 : bucket / kPerOctave - 1;
  return ((bucket - shift * kPerOctave + 1) << shift) - 1;
}

}  // namespace

Histogram::Histogram() : buckets_(bucketOf(std::numeric_limits<Duration::rep>::max()) + 1) {}

void Histogram::record(Duration value) {
  floor_ = std::max(floor_, value);
  add(std::max(value, Duration::zero()));
}

void Histogram::recordBehind(Duration value) { add(std::max(value, floor_)); }

void Histogram::add(Duration value) {
  ++buckets_[bucketOf(value.count())];
  ++count_;
  max_ = std::max(max_, value);
}

Duration Histogram::percentile(double fraction) const {
  // The allowance keeps a product such as 0.07 * 100, a hair over 7, from rounding up to 8.
  const double rank = std::max(1.0, std::ceil(fraction * static_cast<double>(count_) - 1e-6));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; seen < count_; ++bucket) {
    seen += buckets_[bucket];
    if (static_cast<double>(seen) >= rank) return std::min(Duration(topOf(bucket)), max_);
  }
  return max_;
}

}  // namespace gort::load
