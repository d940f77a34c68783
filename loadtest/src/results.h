// What a run saw.
//
// Invariant, once a run is over: planned = answered + errors + unanswered.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "clock.h"
#include "histogram.h"

namespace gort::load {

struct Results {
  std::uint64_t sent = 0;
  std::uint64_t unsent = 0;  ///< Due, but the run ended first. They are unanswered too.
  std::uint64_t answered = 0;
  std::uint64_t errors = 0;
  std::uint64_t unanswered = 0;
  std::uint64_t heldBack = 0;  ///< Found every connection busy, with no room for another.
  std::uint64_t resent = 0;    ///< Crossed the server's close of an idle connection.
  std::map<std::string, std::uint64_t> errorsByCause;
  std::map<int, std::uint64_t> statuses;

  Histogram latency;   ///< From the planned send to the reply's last byte.
  Histogram lateness;  ///< From the planned send to the real one: our own share of the latency.

  std::uint64_t connectionsOpened = 0;
  std::size_t peakConnections = 0;
  std::size_t connectionCap = 0;
  Duration elapsed{};
  bool interrupted = false;

  std::uint64_t planned() const { return sent + unsent; }

  void countAnswer(Duration took) {
    ++answered;
    latency.record(took);
  }

  /// Errors stay out of the latencies, where a quick refusal would pass for a quick answer.
  void countError(const std::string& cause) {
    ++errors;
    ++errorsByCause[cause];
  }

  /// Call it after the last answer. It ranks behind them all, so it never improves a percentile.
  void countUnanswered(Duration waited) {
    if (unanswered++ == 0) slowestAnswer_ = latency.max();
    latency.record(waited > slowestAnswer_ ? waited : slowestAnswer_);
  }

 private:
  Duration slowestAnswer_{};
};

}  // namespace gort::load
