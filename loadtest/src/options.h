// The command line.
#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <vector>

#include "clock.h"
#include "request.h"
#include "schedule.h"
#include "thresholds.h"
#include "tls.h"

namespace gort::load {

constexpr double kLowestRate = 0.001;
constexpr double kHighestRate = 1e6;
constexpr double kMaxRequests = 1e9;  ///< In one run, or one step of a sweep.
constexpr std::size_t kMaxUrls = 64;  ///< Each takes about 1 MB of histograms.

struct Options {
  RequestSpec request;  ///< For the first URL.
  std::vector<Url> urls;
  std::vector<double> weights;      ///< One for each URL.
  std::vector<Duration> baseTimes;  ///< One for each URL, or none.
  Pace pace;
  std::optional<double> maxSlowdown;  ///< Asks for a sweep.
  double maxRate = kHighestRate;
  Duration timeout = std::chrono::seconds(5);
  Duration delay{};
  Duration spin = std::chrono::microseconds(200);
  std::size_t connections = 16;
  std::size_t maxConnections = 10'000;
  bool http2 = false;
  std::shared_ptr<const Tls> tls;  ///< Null for http://.
  Duration interval{};             ///< Of the time series.
  Thresholds thresholds;
  bool json = false;
  bool quiet = false;
};

/// Returns nothing if it only wrote the help or the version to `out`.
/// Throws std::invalid_argument, with one line that names the cause.
std::optional<Options> parseOptions(std::span<const char* const> argv, std::ostream& out);

}  // namespace gort::load
