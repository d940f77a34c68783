#include "thresholds.h"

#include <cmath>

#include "report.h"

namespace gort::load {
namespace {

std::optional<std::string> judgeLatency(const Percentile& percentile, Duration limit,
                                        const Results& results) {
  const std::string over = std::string(percentile.flag) + " is " + formatDuration(limit) + ", but ";
  const double rank =
      std::ceil(percentile.fraction * static_cast<double>(results.latency.count()) - 1e-6);
  if (results.answered == 0 || rank > static_cast<double>(results.answered)) {
    return over + "too few requests were answered to tell";
  }
  const Duration seen = results.latency.percentile(percentile.fraction);
  if (seen <= limit) return std::nullopt;
  return over + "the " + percentile.name + " was " + formatDuration(seen);
}

}  // namespace

std::vector<std::string> missedThresholds(const Thresholds& thresholds, const Results& results) {
  std::vector<std::string> missed;
  const std::uint64_t failed = results.errors + results.unanswered;
  if (const auto& limit = thresholds.errors) {
    const auto times = [](std::uint64_t count, double factor) {
      return static_cast<double>(count) * factor;
    };
    if (limit->inPercent ? times(failed, 100) > times(results.planned(), limit->most)
                         : times(failed, 1) > limit->most) {
      missed.push_back(std::to_string(failed) + " of " + std::to_string(results.planned()) +
                       " requests failed or got no answer, which is over --max-errors");
    }
  } else if (results.answered == 0) {
    missed.emplace_back("no request was answered");
  }
  for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
    const std::optional<Duration>& limit = thresholds.latency[i];
    if (auto miss = limit ? judgeLatency(kPercentiles[i], *limit, results) : std::nullopt) {
      missed.push_back(std::move(*miss));
    }
  }
  return missed;
}

}  // namespace gort::load
