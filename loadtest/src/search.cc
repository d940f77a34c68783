#include "search.h"

#include <algorithm>
#include <cmath>

namespace gort::load {
namespace {

/// The geometric mean, since the precision is a ratio; to three digits, for the reader's sake.
double midway(double low, double high) {
  const double mean = std::sqrt(low * high);
  const double digits = 2 - std::floor(std::log10(mean));
  const double scale = std::pow(10, std::abs(digits));
  return digits > 0 ? std::round(mean * scale) / scale : std::round(mean / scale) * scale;
}

std::variant<double, Limit> narrow(const RateRange& range, std::span<const Step> steps) {
  const Step* held = highestHeld(steps);
  const Step* failed = lowestFailed(steps);
  if (failed == nullptr) {
    if (steps.back().rate < range.highest) return std::min(2 * steps.back().rate, range.highest);
    return held != nullptr ? Limit::kMaxRate : Limit::kUnsampled;
  }

  if (held != nullptr) {
    if (failed->rate > 1.05 * held->rate) return midway(held->rate, failed->rate);
  } else if (failed->rate > range.lowest &&
             std::ranges::count(steps, Verdict::kUnsampled, &Step::verdict) == 0) {
    return std::max(failed->rate / 2, range.lowest);
  }
  return failed->verdict == Verdict::kGenerator ? Limit::kGenerator : Limit::kServer;
}

}  // namespace

std::variant<double, Limit> nextMove(const RateRange& range, std::span<const Step> steps) {
  if (steps.empty()) return range.first;
  const std::variant<double, Limit> move = narrow(range, steps);
  if (std::holds_alternative<double>(move) && steps.size() >= kMaxSteps) return Limit::kSteps;
  return move;
}

const Step* highestHeld(std::span<const Step> steps) {
  const Step* found = nullptr;
  for (const Step& step : steps) {
    if (step.verdict != Verdict::kHeld) continue;
    if (found == nullptr || step.rate > found->rate) found = &step;
  }
  return found;
}

const Step* lowestFailed(std::span<const Step> steps) {
  const Step* found = nullptr;
  for (const Step& step : steps) {
    if (step.verdict == Verdict::kHeld || step.verdict == Verdict::kUnsampled) continue;
    if (found == nullptr || step.rate < found->rate) found = &step;
  }
  return found;
}

}  // namespace gort::load
