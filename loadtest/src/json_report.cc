#include <nlohmann/json.hpp>

#include "report.h"

namespace gort::load {
namespace {

using Json = nlohmann::ordered_json;

double inMicroseconds(Duration span) { return static_cast<double>(span.count()) / 1000; }

Json orNull(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json microseconds(const Histogram& histogram) {
  Json json;
  for (const auto& [name, fraction, flag] : kPercentiles) {
    json[name] =
        histogram.count() > 0 ? Json(inMicroseconds(histogram.percentile(fraction))) : Json();
  }
  return json;
}

Json slowdowns(const auto& results) {
  Json json;
  for (const auto& [name, fraction, flag] : kPercentiles)
    json[name] = orNull(results.slowdown(fraction));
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
    points.push_back({{"percentile", percent}, {"us", inMicroseconds(value)}});
  }
  return points;
}

Json urlsOf(const Report& report) {
  Json urls = Json::array();
  for (std::size_t i = 0; i < report.targets.size(); ++i) {
    const UrlResults& url = report.results.urls[i];
    urls.push_back({
        {"url", report.targets[i].url},
        {"weight", report.options.weights[i]},
        {"planned", url.planned()},
        {"answered", url.answered},
        {"unanswered", url.unanswered},
        {"errors", url.errors},
        {"base_us", url.base ? Json(inMicroseconds(*url.base)) : Json()},
        {"latency_us", microseconds(url.latency)},
        {"slowdown", url.base ? slowdowns(url) : Json()},
    });
  }
  return urls;
}

Json seriesOf(const Series& series) {
  Json rows = Json::array();
  for (const Interval& interval : series.intervals()) {
    rows.push_back({
        {"start_s", toSeconds(interval.start)},
        {"length_s", toSeconds(interval.length)},
        {"planned", interval.planned()},
        {"answered", interval.answered},
        {"unanswered", interval.unanswered},
        {"errors", interval.errors},
        {"latency_us", microseconds(interval.latency)},
    });
  }
  return rows;
}

Json nameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::kHeld:
      break;
    case Verdict::kUnsampled:
      return "unsampled";
    case Verdict::kGenerator:
      return "gort-load";
    case Verdict::kSlowdown:
      return "slowdown";
    case Verdict::kUnanswered:
      return "unanswered";
    case Verdict::kErrors:
      return "errors";
  }
  return nullptr;
}

Json nameOf(Limit limit) {
  switch (limit) {
    case Limit::kServer:
      return "server";
    case Limit::kGenerator:
      return "gort-load";
    case Limit::kMaxRate:
      return "max-rate";
    case Limit::kUnsampled:
      return "unsampled";
    case Limit::kSteps:
      return "steps";
    case Limit::kBacklog:
      return "backlog";
    case Limit::kUnreachable:
      return "unreachable";
    case Limit::kInterrupted:
      break;
  }
  return "interrupted";
}

Json sweepOf(const Report& report) {
  Json steps = Json::array();
  for (const Step& step : report.sweep->steps) {
    steps.push_back({
        {"rate", step.rate},
        {"held", step.verdict == Verdict::kHeld},
        {"worst_p99_slowdown", orNull(step.worstSlowdown)},
        {"why", nameOf(step.verdict)},
        {"url", step.url ? Json(report.targets[*step.url].url) : Json()},
    });
  }
  const Step* held = highestHeld(report.sweep->steps);
  return {
      {"max_slowdown", orNull(report.options.maxSlowdown)},
      {"rate", held != nullptr ? Json(held->rate) : Json()},
      {"limit", nameOf(report.sweep->limit)},
      {"steps", steps},
  };
}

}  // namespace

std::string jsonReport(const Report& report) {
  const Options& options = report.options;
  const Results& results = report.results;
  Json statuses = Json::object();
  for (const auto& [status, count] : results.statuses) statuses[std::to_string(status)] = count;
  Json json = {
      {"url", report.targets.front().url},
      {"method", report.targets.front().request.method()},
      {"protocol", options.http2 ? "HTTP/2" : "HTTP/1.1"},
      {"rate", results.rate},
      {"ramp_to", orNull(options.pace.finalRate)},
      {"arrivals", options.pace.arrivals == Arrivals::kPoisson ? "poisson" : "fixed"},
      {"seed", options.pace.seed},
      {"duration_s", toSeconds(options.pace.duration)},
      {"elapsed_s", toSeconds(results.elapsed)},
      {"interrupted", report.interrupted()},
      {"echo_checked", report.echoChecked()},
      {"planned", results.planned()},
      {"sent", results.sent},
      {"answered", results.answered},
      {"errors", results.errors},
      {"unanswered", results.unanswered},
      {"held_back", results.heldBack},
      {"resent", results.resent},
      {"answered_per_s", report.answersPerSecond()},
      {"errors_by_cause", results.errorsByCause},
      {"statuses", statuses},
      {"latency_us", microseconds(results.latency)},
      {"latency_curve", curve(results.latency)},
      {"slowdown", results.hasBaseTimes() ? slowdowns(results) : Json()},
      {"urls", urlsOf(report)},
      {"lateness_us", microseconds(results.lateness)},
      {"connections", {{"opened", results.connectionsOpened}, {"peak", results.peakConnections}}},
      {"series", seriesOf(results.series)},
      {"missed_thresholds", report.missed()},
      {"warnings", report.warnings()},
  };
  if (report.sweep) json["sweep"] = sweepOf(report);
  return json.dump(2) + '\n';
}

}  // namespace gort::load
