// How long requests take, by route.
#pragma once

#include <gort/http.h>
#include <gort/internal/histogram.h>
#include <gort/internal/section.h>

#include <array>
#include <utility>

namespace gort::http::detail {

/// Of one path in the router. Sharded by P, so that Ps seldom share a cache line.
class RouteTimes {
 public:
  explicit RouteTimes(std::string_view path) : label_(path) {}

  Label label() const noexcept { return label_; }
  std::string_view pattern() const noexcept { return label_.name(); }

  void add(Clock::duration time, std::uint64_t requests) noexcept {
    shards_[gort::detail::procHint() % shards_.size()].times.addShared(time.count(), requests);
  }

  RouteStats read() const {
    RouteStats stats{.pattern = std::string(label_.name())};
    for (const Shard& shard : shards_) shard.times.addTo(stats.time);
    return stats;
  }

 private:
  struct alignas(64) Shard {
    gort::detail::LiveHistogram times;
  };

  const Label label_;
  std::array<Shard, 16> shards_;
};

/// Times one connection's requests. Those that came in one read for one route, and whose replies
/// leave in one write, cost one reading of the clock.
class RequestTimer {
 public:
  RequestTimer() = default;
  RequestTimer(const RequestTimer&) = delete;
  RequestTimer& operator=(const RequestTimer&) = delete;
  ~RequestTimer() { stop(); }

  void start(RouteTimes& route, Clock::time_point readAt) noexcept {
    if (requests_ == 0 || &route != route_ || readAt != readAt_) {
      stop();
      route_ = &route;
      readAt_ = readAt;
      setLabel(route.label());
    }
    ++requests_;
  }

  /// The latest request has not ended yet, and will be started again.
  void withdraw() noexcept {
    --requests_;
    stop();
  }

  /// The replies so far have been written.
  void stop() noexcept {
    if (requests_ > 0) route_->add(Clock::now() - readAt_, std::exchange(requests_, 0));
  }

 private:
  RouteTimes* route_ = nullptr;
  Clock::time_point readAt_;
  std::uint64_t requests_ = 0;
};

}  // namespace gort::http::detail
