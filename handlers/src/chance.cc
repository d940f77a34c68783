#include "chance.h"

#include <gort/internal/split.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <random>

namespace gort::handlers {
namespace {

using http::detail::takeUntil;
using http::detail::trimmed;

constexpr double kHeaviest = 1e9;
constexpr double kWholePercent = 100;

/// SplitMix64: its state is a counter, so all threads can share one without a lock.
constexpr std::uint64_t kGoldenStep = 0x9e3779b97f4a7c15;
constexpr std::uint64_t splitMix(std::uint64_t state) noexcept {
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}

std::atomic<std::uint64_t> sharedState{std::uint64_t{std::random_device()()} << 32};

[[noreturn]] void rejectWeights(const Argument& list, Weights weights) {
  list.reject(weights == Weights::kPercent
                  ? "one value, or VALUE:PERCENT,... that add up to 100 at most"
                  : "one value, or VALUE:WEIGHT,... with weights from 0 to 1e9, not all 0");
}

}  // namespace

std::uint64_t randomNumber() noexcept {
  return splitMix(sharedState.fetch_add(kGoldenStep, std::memory_order_relaxed));
}

std::vector<Option> drawOptions(const Argument& list, Weights weights) {
  if (list.text.find_first_of(",:") == std::string_view::npos) return {{list, true}};
  const bool percent = weights == Weights::kPercent;
  std::vector<Option> options;
  std::vector<double> bounds;
  double sum = 0;
  for (std::string_view rest = list.text; !rest.empty(); bounds.push_back(sum)) {
    std::string_view entry = trimmed(takeUntil(rest, ','));
    options.push_back({{list.name, trimmed(takeUntil(entry, ':'))}});
    if (entry.ends_with('%')) entry.remove_suffix(1);
    const double weight =
        entry.empty() && !percent ? 1 : toNumber<double>(trimmed(entry)).value_or(-1);
    if (std::isnan(weight) || weight < 0 || weight > kHeaviest) rejectWeights(list, weights);
    sum += weight;
  }
  constexpr double kRounding = 1e-9;
  if (percent ? sum > kWholePercent + kRounding : sum < kRounding) rejectWeights(list, weights);

  const double fraction = static_cast<double>(randomNumber() >> 12) * 0x1p-52;
  const double point = fraction * (percent ? kWholePercent : sum);
  const auto hit = std::upper_bound(bounds.begin(), bounds.end(), point);
  if (hit != bounds.end()) options[hit - bounds.begin()].chosen = true;
  return options;
}

void sendRandomBytes(http::Response& response, std::uint64_t size, std::uint64_t seed) {
  constexpr std::uint64_t kPiece = std::uint64_t{64} << 10;
  std::vector<std::uint64_t> words((std::min(size, kPiece) + 7) / 8);
  const auto next = [&] {
    for (std::uint64_t& word : words) word = splitMix(seed += kGoldenStep);
    const std::uint64_t count = std::min(size, kPiece);
    size -= count;
    return std::string_view(reinterpret_cast<const char*>(words.data()), count);
  };
  if (size <= kPiece) return response.send(next());
  response.contentLength(size);
  while (size > 0 && response.write(next())) {
  }
}

}  // namespace gort::handlers
