// What the feed tells a page. page/feed.js has the same types, as they arrive.
#pragma once

#include <gort/http.h>
#include <gort/stats.h>

#include <chrono>

#include "experiment.h"
#include "latency_probe.h"
#include "timeline.h"

namespace gort::handlers::live {

inline constexpr std::chrono::milliseconds kFramePeriod{100};

/// Comes first, once.
struct Hello {
  PageId page = 0;
  const Target* target = nullptr;
  Limits limits;
};

struct Frame {
  Clock::time_point origin;  ///< Times are sent as microseconds since this.
  Clock::time_point time;
  Snapshot sched;
  http::ServerStats server;
  bool draining = false;
  ExperimentStatus experiment;
  ProbeReport probe;
  TimelineSlice timeline;
  std::uint64_t eventsLost = 0;
};

}  // namespace gort::handlers::live
