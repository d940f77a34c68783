#include "report.h"

#include <algorithm>
#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace gort::load {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::ordered_json;

struct Percentile {
  const char* name;
  double fraction;
};
constexpr std::array<Percentile, 5> kPercentiles = {
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}, {"max", 1}}};

constexpr Duration kTolerableLateness = 1ms;

std::string urlOf(const Options& options) {
  return "http://" + options.request.url.authority + options.request.url.target;
}

/// A run whose last reply comes early still stands for its whole duration.
double answersPerSecond(const Options& options, const Results& results) {
  const Duration span =
      results.interrupted ? results.elapsed : std::max(results.elapsed, options.pace.duration);
  return static_cast<double>(results.answered) / toSeconds(span);
}

Json microseconds(const Histogram& histogram) {
  Json json;
  for (const auto& [name, fraction] : kPercentiles) {
    const double value = static_cast<double>(histogram.percentile(fraction).count()) / 1000;
    json[name] = histogram.count() > 0 ? Json(value) : Json();
  }
  return json;
}

/// Ends at the last percentile that has a whole request beyond it.
Json curve(const Histogram& histogram) {
  constexpr std::array<std::uint64_t, 17> kOneIn = {1,      2,      4,      10,      20,       50,
                                                    100,    200,    500,    1000,    2000,     5000,
                                                    10'000, 20'000, 50'000, 100'000, 1'000'000};
  Json points = Json::array();
  for (const std::uint64_t oneIn : kOneIn) {
    if (oneIn > histogram.count()) break;
    const double percent = static_cast<double>(100 * (oneIn - 1)) / static_cast<double>(oneIn);
    const Duration value = histogram.percentile(percent / 100);
    points.push_back({{"percentile", percent}, {"us", static_cast<double>(value.count()) / 1000}});
  }
  return points;
}

void writeRow(std::ostream& out, const char* label, const Histogram& histogram) {
  out << label;
  for (const auto& [name, fraction] : kPercentiles) {
    out << std::setw(10)
        << (histogram.count() > 0 ? formatDuration(histogram.percentile(fraction)) : "-");
  }
  out << '\n';
}

}  // namespace

std::string formatDuration(Duration span) {
  double value = static_cast<double>(span.count()) / 1000;
  const char* unit = " us";
  for (const char* larger : {" ms", " s"}) {
    if (value < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  const int decimals = value < 9.995 ? 2 : (value < 99.95 ? 1 : 0);
  std::ostringstream out;
  out << std::fixed << std::setprecision(decimals) << value << unit;
  return out.str();
}

std::vector<std::string> warningsFor(const Results& results) {
  using std::to_string;
  std::vector<std::string> warnings;
  if (const Duration late = results.lateness.percentile(0.99); late > kTolerableLateness) {
    warnings.push_back("could not keep the rate: 1% of the sends were " + formatDuration(late) +
                       " late or more, which the latencies include; give gort-load a core of its "
                       "own, or lower --rate");
  }
  if (results.heldBack > 0) {
    warnings.push_back("could not keep the rate: " + to_string(results.heldBack) +
                       " requests found all " + to_string(results.connectionCap) +
                       " connections busy; raise --max-connections or ulimit -n");
  }
  if (results.unanswered > 0) {
    warnings.push_back(to_string(results.unanswered) +
                       " requests got no answer; they rank as the slowest, and the percentiles "
                       "that they reach are lower bounds");
  }
  if (results.errors > 0) {
    warnings.push_back(to_string(results.errors) + " requests failed, and are in no percentile");
  }
  if (results.resent > 0) {
    warnings.push_back(to_string(results.resent) +
                       " requests were sent again, because the server closed an idle connection "
                       "without answering them");
  }
  return warnings;
}

std::string progressLine(const Results& results) {
  std::ostringstream out;
  out << std::setw(4) << std::chrono::floor<std::chrono::seconds>(results.elapsed).count()
      << " s  sent " << results.sent << "  answered " << results.answered << "  errors "
      << results.errors << "  waiting " << results.sent - results.answered - results.errors;
  return out.str();
}

std::string textReport(const Options& options, const Request& request, const Results& results) {
  std::ostringstream out;
  out << request.method() << ' ' << urlOf(options) << " at " << std::setprecision(10)
      << options.pace.rate << "/s"
      << (options.pace.arrivals == Arrivals::kPoisson ? " (Poisson)" : "") << " for "
      << formatDuration(options.pace.duration);
  if (results.interrupted) out << ", interrupted after " << formatDuration(results.elapsed);

  out << "\n\nsent         " << results.sent;
  if (results.unsent > 0) out << " of " << results.planned();
  out << "\nanswered     " << results.answered << " (" << std::fixed << std::setprecision(1)
      << answersPerSecond(options, results) << "/s, echo "
      << (request.expectsEcho() ? "checked" : "not checked") << ")"
      << "\nerrors       " << results.errors;
  for (const auto& [cause, count] : results.errorsByCause) {
    out << "\n               " << count << " x " << cause;
  }
  out << "\nunanswered   " << results.unanswered << "\nconnections  " << results.connectionsOpened
      << " opened, " << results.peakConnections << " at once\n\n            ";
  for (const Percentile& percentile : kPercentiles) out << std::setw(10) << percentile.name;
  out << '\n';
  writeRow(out, "latency     ", results.latency);
  writeRow(out, "own lateness", results.lateness);
  return out.str();
}

std::string jsonReport(const Options& options, const Request& request, const Results& results) {
  Json statuses = Json::object();
  for (const auto& [status, count] : results.statuses) statuses[std::to_string(status)] = count;
  const Json report = {
      {"url", urlOf(options)},
      {"method", request.method()},
      {"rate", options.pace.rate},
      {"arrivals", options.pace.arrivals == Arrivals::kPoisson ? "poisson" : "fixed"},
      {"seed", options.pace.seed},
      {"duration_s", toSeconds(options.pace.duration)},
      {"elapsed_s", toSeconds(results.elapsed)},
      {"interrupted", results.interrupted},
      {"echo_checked", request.expectsEcho()},
      {"planned", results.planned()},
      {"sent", results.sent},
      {"answered", results.answered},
      {"errors", results.errors},
      {"unanswered", results.unanswered},
      {"held_back", results.heldBack},
      {"resent", results.resent},
      {"answered_per_s", answersPerSecond(options, results)},
      {"errors_by_cause", results.errorsByCause},
      {"statuses", statuses},
      {"latency_us", microseconds(results.latency)},
      {"latency_curve", curve(results.latency)},
      {"lateness_us", microseconds(results.lateness)},
      {"connections", {{"opened", results.connectionsOpened}, {"peak", results.peakConnections}}},
      {"warnings", warningsFor(results)},
  };
  return report.dump(2) + '\n';
}

}  // namespace gort::load
