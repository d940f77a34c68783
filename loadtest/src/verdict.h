// Whether one step of a sweep held, and whose fault it is if not.
#pragma once

#include <optional>

#include "results.h"

namespace gort::load {

/// A later one outranks an earlier one, when URLs differ.
enum class Verdict {
  kHeld,
  kUnsampled,  ///< Nothing failed, but a URL got no request.
  kGenerator,  ///< gort-load fell behind, and the server may be blameless.
  kSlowdown,
  kUnanswered,
  kErrors,
};

struct Step {
  double rate = 0;
  Verdict verdict = Verdict::kHeld;
  std::optional<std::size_t> url;  ///< The first one that earned the verdict.
  std::optional<double> worstSlowdown;
};

/// A step holds if gort-load kept the rate, and 99% of each URL's planned requests were answered
/// within `maxSlowdown` times its base time. Every URL must have a base time.
Step judgeStep(const Results& results, double maxSlowdown);

}  // namespace gort::load
