// The flight recorder: the slowest recent requests, in a fixed number of slots.
//
// A route may add only its slowest few of each second, so the cost is bounded when all requests are
// slow. The route that has the most slots gives one up, so long polls cannot push out the rest.
#pragma once

#include <gort/internal/slow_request.h>

#include <array>
#include <atomic>
#include <memory>
#include <vector>

namespace gort::http::detail {

/// Any goroutine or thread may use it.
class Recorder {
 public:
  static constexpr Nanos kSlow = gort::detail::kMilli;
  static constexpr std::size_t kSlots = 128;
  static constexpr std::size_t kEachSecond = 16;

  /// One route's.
  class Share {
   public:
    bool admits(Nanos total, Nanos now) const noexcept {
      return total >= kSlow && (total > bar_.load(std::memory_order_relaxed) ||
                                now >= secondEnds_.load(std::memory_order_relaxed));
    }

   private:
    friend class Recorder;
    void raiseBar(Nanos total, Nanos now) noexcept;

    // All change under the recorder's lock.
    std::atomic<Nanos> bar_{0};
    std::atomic<Nanos> secondEnds_{0};
    std::array<Nanos, kEachSecond> slowest_{};
    std::size_t slots_ = 0;
  };

  /// Allocates nothing.
  void keep(const SlowRequest& request, Share& share) noexcept;

  std::vector<SlowRequest> read() const;
  std::uint64_t soFar() const noexcept { return soFar_.load(std::memory_order_relaxed); }

 private:
  struct Summary {
    Share* share;
    Nanos total;
    Nanos end;
  };
  union Slot {
    Slot() noexcept {}  // NOLINT: its pages stay untouched until they are needed
    SlowRequest request;
  };

  std::size_t leastWorthKeeping(Nanos now) const noexcept;

  mutable std::atomic<bool> lock_{false};
  std::atomic<std::uint64_t> soFar_{0};  // changes under the lock
  std::array<Summary, kSlots> summaries_{};
  const std::unique_ptr<Slot[]> slots_{new Slot[kSlots]};
};

}  // namespace gort::http::detail
