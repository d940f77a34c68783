#include "linger.h"

#include <algorithm>
#include <limits>

namespace gort::http::detail {
namespace {

using namespace std::chrono_literals;

/// How long a client that has everything may go on sending: in all, and without a byte. Some
/// systems drop even a reply that has arrived when a reset follows it.
struct Lingering {
  Clock::duration total;
  Clock::duration silence;
};
constexpr Lingering kUsually{30s, 2s};
constexpr Lingering kWhileDraining{1s, 100ms};

// No event tells of an acknowledgement.
constexpr Clock::duration kLookEvery = 100ms;

}  // namespace

Result<> linger(const ServerState& server, net::Conn& socket, std::span<char> sink,
                Answers answers) {
  const auto start = Clock::now();
  auto heard = start;
  auto progressed = start;
  std::size_t owed = std::numeric_limits<std::size_t>::max();
  for (bool sending = true;;) {
    const bool hurried = server.roster.draining() && answers == Answers::kNo;
    const Lingering& lingering = hurried ? kWhileDraining : kUsually;
    const auto now = Clock::now();
    // The silence may have been our own wait for a P or a core.
    if (sending && now >= heard + lingering.silence && socket.hasInput()) heard = now;
    auto until = std::min(heard + lingering.silence, start + lingering.total);
    if (!sending || now >= until) {
      const std::size_t left = socket.unacknowledged();
      if (left <= 1) return {};  // the FIN alone is not worth a wait
      if (left + server.leastProgress <= owed) {
        progressed = now;
        owed = left;
      }
      if (now - progressed >= server.options.ioTimeout) return std::errc::timed_out;
      until = now + kLookEvery;
    }
    if (!sending) {
      sleep(until);
    } else if (const auto size = socket.read(sink, until); size && *size > 0) {
      heard = Clock::now();
    } else {
      sending = size.error() == std::errc::timed_out;
    }
  }
}

}  // namespace gort::http::detail
