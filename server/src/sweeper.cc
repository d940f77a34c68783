#include "sweeper.h"

#include "server_state.h"

namespace gort::http::detail {

void Sweeper::start(ServerState& server) noexcept {
  if (!server.spawn([this, &server] { run(server); })) running_ = false;
}

void Sweeper::run(ServerState& server) {
  constexpr std::chrono::seconds kQuiet{1};
  const std::stop_token stop = server.stop.get_token();
  do {
    for (std::uint64_t seen = largeBlocksTaken(); sleep({kQuiet, stop});) {
      if (const std::uint64_t now = largeBlocksTaken(); std::exchange(seen, now) == now) break;
    }
    trimLargeBlocks(0);
    running_ = false;  // [sweep-or-see]
  } while (cachedLargeBytes() > 0 && claim());
}

}  // namespace gort::http::detail
