// How long requests take, by route.
#pragma once

#include <gort/http.h>
#include <gort/internal/histogram.h>
#include <gort/internal/section.h>

#include <array>

#include "recorder.h"

namespace gort::http::detail {

/// Of one path in the router. Sharded by P, so that Ps seldom share a cache line.
class RouteTimes {
 public:
  explicit RouteTimes(std::string_view path) : label_(path) {}

  Label label() const noexcept { return label_; }
  std::string_view pattern() const noexcept { return label_.name(); }
  Recorder::Share& share() noexcept { return share_; }

  void add(Nanos time, std::uint64_t requests) noexcept {
    shards_[gort::detail::procHint() % shards_.size()].times.addShared(time, requests);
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
  Recorder::Share share_;
  std::array<Shard, 32> shards_;
};

}  // namespace gort::http::detail
