// Which rate a sweep tries next. No clock and no socket: the steps so far come in as an argument.
#pragma once

#include <span>
#include <variant>

#include "verdict.h"

namespace gort::load {

constexpr std::size_t kMaxSteps = 24;

/// What ended a sweep. The search itself gives the first five.
enum class Limit {
  kServer,
  kGenerator,
  kMaxRate,
  kUnsampled,
  kSteps,
  kBacklog,
  kUnreachable,
  kInterrupted,
};

struct RateRange {
  double lowest;
  double first;
  double highest;
};

/// Doubles or halves until one rate has held and one has not, then bisects to within 5%.
std::variant<double, Limit> nextMove(const RateRange& range, std::span<const Step> steps);

/// These two return null if there is no such step.
const Step* highestHeld(std::span<const Step> steps);
const Step* lowestFailed(std::span<const Step> steps);

}  // namespace gort::load
