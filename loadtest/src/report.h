// Puts results into words (text_report.cc) and JSON (json_report.cc).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "options.h"
#include "results.h"
#include "sweep.h"
#include "target.h"

namespace gort::load {

/// All that there is to tell.
struct Report {
  const Options& options;
  std::span<const Target> targets;
  Results results;
  std::optional<Sweep> sweep;

  bool interrupted() const;
  /// For any URL.
  bool echoChecked() const;
  double answersPerSecond() const;
  /// Each reason not to take the figures at face value.
  std::vector<std::string> warnings() const;
  std::vector<std::string> missed() const { return missedThresholds(options.thresholds, results); }
  /// What ended the sweep, as a clause.
  std::string sweepEnding() const;
};

/// Three digits and a unit, as in "85.2 us" or "1.50 s".
std::string formatDuration(Duration span);
std::string formatRate(double rate);

/// Those of a single run.
std::vector<std::string> warningsFor(const Results& results);

/// Why a step did not hold, as a clause.
std::string faultOf(const Step& step, std::span<const Target> targets);

std::string progressLine(const Results& results);
std::string stepLine(const Step& step, std::span<const Target> targets);
std::string textReport(const Report& report);
std::string jsonReport(const Report& report);

}  // namespace gort::load
