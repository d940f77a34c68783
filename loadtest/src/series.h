// A run, interval by interval. A request counts where it was due, whenever it ended.
#pragma once

#include <cstdint>
#include <vector>

#include "clock.h"
#include "histogram.h"

namespace gort::load {

constexpr std::int64_t kMaxIntervals = 1000;

struct Interval {
  Duration start{};
  Duration length{};
  std::uint64_t answered = 0;
  std::uint64_t errors = 0;
  std::uint64_t unanswered = 0;
  Histogram latency{Histogram::Grain::kCoarse};

  std::uint64_t planned() const { return answered + errors + unanswered; }
};

class Series {
 public:
  Series() = default;
  /// The last interval may be shorter.
  Series(Duration duration, Duration step) {
    for (Duration start{}; start < duration; start += step) {
      intervals_.push_back({start, std::min(step, duration - start)});
    }
  }

  Interval& at(Duration due) { return intervals_.at(due / intervals_.front().length); }
  const std::vector<Interval>& intervals() const { return intervals_; }

  /// For a run that was interrupted.
  void endAt(Duration time) {
    while (!intervals_.empty() && intervals_.back().start >= time) intervals_.pop_back();
    if (intervals_.empty()) return;
    Interval& last = intervals_.back();
    last.length = std::min(last.length, time - last.start);
  }

 private:
  std::vector<Interval> intervals_;
};

}  // namespace gort::load
