#include "report.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace gort::load {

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

std::string formatRate(double rate) {
  std::ostringstream out;
  out << std::setprecision(10) << rate << "/s";
  return out.str();
}

std::vector<std::string> warningsFor(const Results& results) {
  using std::to_string;
  std::vector<std::string> warnings;
  if (results.sentLate()) {
    const Duration late = results.lateness.percentile(0.99);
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
                       "without answering them, or refused their streams");
  }
  return warnings;
}

std::string faultOf(const Step& step, std::span<const Target> targets) {
  const std::string url = step.url ? targets[*step.url].url : "";
  switch (step.verdict) {
    case Verdict::kHeld:
      break;
    case Verdict::kUnsampled:
      return "no request went to " + url;
    case Verdict::kGenerator:
      return "gort-load could not keep the rate";
    case Verdict::kSlowdown:
      return url + " was too slow";
    case Verdict::kUnanswered:
      return "too many requests to " + url + " got no answer";
    case Verdict::kErrors:
      return "too many requests to " + url + " failed";
  }
  return "";
}

bool Report::interrupted() const {
  return results.interrupted || (sweep && sweep->limit == Limit::kInterrupted);
}

bool Report::echoChecked() const {
  return std::ranges::any_of(targets, [](const Target& one) { return one.request.expectsEcho(); });
}

double Report::answersPerSecond() const {
  if (results.answered == 0) return 0;
  // A run whose last reply comes early still stands for its whole duration.
  const Duration span =
      results.interrupted ? results.elapsed : std::max(results.elapsed, options.pace.duration);
  return static_cast<double>(results.answered) / toSeconds(span);
}

std::vector<std::string> Report::warnings() const {
  std::vector<std::string> all = warningsFor(results);
  for (const Target& target : targets) {
    if (target.baseFault.empty()) continue;
    all.push_back("cannot measure the base time of " + target.url + ": " + target.baseFault +
                  "; state it with --base-times");
  }
  if (!sweep) return all;

  if (sweep->limit != Limit::kServer) all.push_back(sweepEnding());
  if (highestHeld(sweep->steps) == nullptr) return all;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (const std::uint64_t planned = results.urls[i].planned(); planned < 100) {
      all.push_back("only " + std::to_string(planned) + " requests went to " + targets[i].url +
                    ", so its p99 is its slowest; raise --duration");
    }
  }
  return all;
}

std::string Report::sweepEnding() const {
  const Step* failed = lowestFailed(sweep->steps);
  switch (sweep->limit) {
    case Limit::kServer:
      return "the limit is the server: at " + formatRate(failed->rate) + ", " +
             faultOf(*failed, targets);
    case Limit::kGenerator:
      return "the limit is gort-load, not the server: it could not keep " +
             formatRate(failed->rate) + "; give it a core of its own and enough connections";
    case Limit::kMaxRate:
      return "the limit is --max-rate, not the server";
    case Limit::kUnsampled:
      return "even at --max-rate, " + faultOf(sweep->steps.back(), targets) + "; raise --duration";
    case Limit::kSteps:
      return "the sweep used up its " + std::to_string(kMaxSteps) +
             " steps; start with a nearer --rate";
    case Limit::kBacklog:
      return "the sweep ended early: the server did not recover from " +
             formatRate(sweep->steps.back().rate);
    case Limit::kUnreachable:
      return "the sweep ended early: " + sweep->fault;
    case Limit::kInterrupted:
      break;
  }
  return "the sweep was interrupted before it found the limit";
}

}  // namespace gort::load
