// What a run saw.
//
// Invariant, once a run is over: planned = answered + errors + unanswered, for each URL and in all.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clock.h"
#include "histogram.h"
#include "series.h"

namespace gort::load {

/// How some requests ended.
struct Tally {
  std::uint64_t sent = 0;
  std::uint64_t unsent = 0;  ///< Due, but the run ended first. They are unanswered too.
  std::uint64_t answered = 0;
  std::uint64_t errors = 0;
  std::uint64_t unanswered = 0;
  Histogram latency;  ///< From the planned send to the reply's last byte.

  std::uint64_t planned() const { return sent + unsent; }
};

struct UrlResults : Tally {
  std::optional<Duration> base;
  Histogram sinceSend;  ///< From the real send, which tells the server's delays from ours.

  /// Nothing without a base time, or if no request is in the percentiles.
  std::optional<double> slowdown(double fraction) const;
};

struct Results : Tally {
  double rate = 0;
  std::vector<UrlResults> urls;
  Series series;

  std::uint64_t heldBack = 0;   ///< Found every connection busy, with no room for another.
  std::uint64_t resent = 0;     ///< The server had not taken them: see Outcome::stale.
  std::uint64_t ownErrors = 0;  ///< The errors that came of our lack of ports or descriptors.
  std::map<std::string, std::uint64_t> errorsByCause;
  std::map<int, std::uint64_t> statuses;

  Histogram lateness;  ///< From the planned send to the real one: our own share of the latency.

  std::uint64_t connectionsOpened = 0;
  std::size_t peakConnections = 0;
  std::size_t connectionCap = 0;
  Duration elapsed{};
  bool interrupted = false;

  void countSent(std::size_t url);
  void countAnswer(std::size_t url, Duration took, Duration sinceSend);
  /// Errors stay out of the latencies, where a quick refusal would pass for a quick answer.
  void countError(std::size_t url, const std::string& cause);

  /// Call these two after the last answer. They rank behind them all, so they never improve a
  /// percentile.
  void countUnanswered(std::size_t url, Duration waited, Duration sinceSend);
  void countUnsent(std::size_t url, Duration waited);

  bool sentLate() const { return lateness.percentile(0.99) > std::chrono::milliseconds(1); }
  bool hasBaseTimes() const;
  /// Over all requests. Nothing if a URL has no base time, or if no request is in the percentiles.
  std::optional<double> slowdown(double fraction) const;

 private:
  void rankLast(std::size_t url, Duration waited);

  Histogram scaled_;  // the latencies as if every base time were a second
};

}  // namespace gort::load
