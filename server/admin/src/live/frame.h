// What the feed tells a page. page/feed.js has the same types, as they arrive.
#pragma once

#include <gort/http.h>
#include <gort/stats.h>

#include <chrono>

#include "experiment.h"
#include "latency_probe.h"
#include "timeline.h"

namespace gort::admin::live {

inline constexpr std::chrono::milliseconds kFramePeriod{100};

/// Comes first, once.
struct Hello {
  PageId page = 0;
  Clock::time_point origin;  ///< Times are sent as microseconds since this.
  const Target* target = nullptr;
  const Options& options;
  Limits limits;
  std::vector<http::RouteStats> routes;
};

struct Frame {
  Clock::time_point origin;
  const Options& options;
  Clock::time_point time;
  Snapshot sched;
  http::ServerStats server;
  bool draining = false;
  ExperimentStatus experiment;
  ProbeReport probe;
  std::vector<http::detail::WorkSample> work;
  std::uint64_t slowRequests = 0;  ///< So far.
  TimelineSlice timeline;
  std::uint64_t eventsLost = 0;
};

}  // namespace gort::admin::live
