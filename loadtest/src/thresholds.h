// What a run must achieve for an exit status of 0.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "results.h"

namespace gort::load {

struct Percentile {
  const char* name;
  double fraction;
  const char* flag;
};
inline constexpr std::array<Percentile, 5> kPercentiles = {{{"p50", 0.5, "--max-p50"},
                                                            {"p90", 0.9, "--max-p90"},
                                                            {"p99", 0.99, "--max-p99"},
                                                            {"p999", 0.999, "--max-p999"},
                                                            {"max", 1, "--max-latency"}}};

struct Thresholds {
  /// Of the planned requests, those that fail or get no answer.
  struct Errors {
    double most = 0;
    bool inPercent = false;
  };

  std::array<std::optional<Duration>, kPercentiles.size()> latency;
  /// If unset, one answer is enough.
  std::optional<Errors> errors;
};

/// A clause for each that the run has missed.
std::vector<std::string> missedThresholds(const Thresholds& thresholds, const Results& results);

}  // namespace gort::load
