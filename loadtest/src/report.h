// Puts results into words and JSON.
#pragma once

#include <string>
#include <vector>

#include "options.h"
#include "request.h"
#include "results.h"

namespace gort::load {

/// Three digits and a unit, as in "85.2 us" or "1.50 s".
std::string formatDuration(Duration span);

/// Each reason not to take the percentiles at face value.
std::vector<std::string> warningsFor(const Results& results);

std::string progressLine(const Results& results);
std::string textReport(const Options& options, const Request& request, const Results& results);
std::string jsonReport(const Options& options, const Request& request, const Results& results);

}  // namespace gort::load
