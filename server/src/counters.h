#pragma once

#include <gort/http.h>
#include <gort/internal/section.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace gort::http::detail {

/// A server's counters. Those of replies are sharded by P, so that Ps share no cache line.
class Counters {
 public:
  /// `kind` is the first digit of their status.
  void addReplies(int kind, std::uint32_t count) noexcept {
    Shard& shard = shards_[gort::detail::procHint() % shards_.size()];
    shard.replies[kind].fetch_add(count, std::memory_order_relaxed);
  }

  void connectionOpened() noexcept {
    accepted_.fetch_add(1, std::memory_order_relaxed);
    open_.fetch_add(1, std::memory_order_relaxed);
  }
  void connectionClosed() noexcept { open_.fetch_sub(1, std::memory_order_relaxed); }
  void connectionCut() noexcept { cut_.fetch_add(1, std::memory_order_relaxed); }

  ServerStats read() const noexcept {
    ServerStats stats{.openConnections = open_.load(std::memory_order_relaxed),
                      .acceptedConnections = accepted_.load(std::memory_order_relaxed),
                      .cutConnections = cut_.load(std::memory_order_relaxed)};
    for (const Shard& shard : shards_) {
      for (std::size_t i = 0; i < stats.replies.size(); ++i) {
        stats.replies[i] += shard.replies[i].load(std::memory_order_relaxed);
      }
    }
    return stats;
  }

 private:
  struct alignas(64) Shard {
    std::array<std::atomic<std::uint64_t>, 6> replies{};
  };

  std::array<Shard, 64> shards_;
  std::atomic<std::uint64_t> accepted_{0};
  std::atomic<std::uint64_t> open_{0};
  std::atomic<std::uint64_t> cut_{0};
};

}  // namespace gort::http::detail
