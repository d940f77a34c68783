#include "histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace gort::load {
namespace {

// Each power of two is cut into 2^bits buckets; values under twice as many nanoseconds get one
// each.
constexpr std::size_t bucketOf(std::uint64_t value, int bits) {
  const auto shift = static_cast<std::uint64_t>(std::bit_width(value >> (bits + 1)));
  return (shift << bits) + (value >> shift);
}

constexpr std::uint64_t topOf(std::size_t bucket, int bits) {
  const std::uint64_t shift = std::max<std::uint64_t>(bucket >> bits, 1) - 1;
  return ((bucket - (shift << bits) + 1) << shift) - 1;
}

}  // namespace

Histogram::Histogram(Grain grain)
    : bits_(static_cast<int>(grain)),
      buckets_(bucketOf(std::numeric_limits<Duration::rep>::max(), bits_) + 1) {}

void Histogram::record(Duration value) {
  floor_ = std::max(floor_, value);
  add(std::max(value, Duration::zero()));
}

void Histogram::recordBehind(Duration value) { add(std::max(value, floor_)); }

void Histogram::add(Duration value) {
  ++buckets_[bucketOf(value.count(), bits_)];
  ++count_;
  max_ = std::max(max_, value);
}

Duration Histogram::percentile(double fraction) const {
  // The allowance keeps a product such as 0.07 * 100, a hair over 7, from rounding up to 8.
  const double rank = std::max(1.0, std::ceil(fraction * static_cast<double>(count_) - 1e-6));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; seen < count_; ++bucket) {
    seen += buckets_[bucket];
    if (static_cast<double>(seen) >= rank) return std::min(Duration(topOf(bucket, bits_)), max_);
  }
  return max_;
}

}  // namespace gort::load
