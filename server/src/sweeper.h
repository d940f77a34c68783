// Gives the pool's large blocks back to the system once large requests have stopped coming.
//
// Not chosen: a goroutine that is always there, which would wake an idle server for nothing.
#pragma once

#include <atomic>

#include "block_pool.h"

namespace gort::http::detail {

struct ServerState;

class Sweeper {
 public:
  /// A connection calls it when it has returned its blocks.
  void notice(ServerState& server) noexcept {
    if (cachedLargeBytes() > 0 && claim()) start(server);
  }

 private:
  // [sweep-or-see] A connection caches a block and then reads running_; the sweeper clears running_
  // and then reads the cache's size. All four are sequentially consistent, so one sees the other.
  bool claim() noexcept { return !running_.load() && !running_.exchange(true); }
  void start(ServerState& server) noexcept;
  void run(ServerState& server);

  std::atomic<bool> running_{false};
};

}  // namespace gort::http::detail
