// What the goroutines of one connection share, and how they wake each other. Under Session::lock.
//
// A *runner* serves the waiting streams, one after another. Before a handler that may wait or
// compute, it makes sure that another runner is on its way. That one takes over if the handler does
// wait, or is preempted, and otherwise finds nothing left. So no request waits for a slow one, and
// those that come together mostly share one warm stack and one write.
// Not chosen: a goroutine for each stream. On 256 cold stacks a small file cost three times as
// much.
#pragma once

#include <gort/sync.h>

#include "burst_clock.h"
#include "h2/session.h"
#include "server_state.h"
#include "transport.h"

namespace gort::http::detail::h2 {

struct Link {
  Link(ServerState& serverState, Transport& bytes, Roster::Entry& rosterEntry, RequestId ids)
      : server(serverState),
        transport(bytes),
        entry(rosterEntry),
        firstId(ids),
        session(serverState) {}

  /// Has the writer send what is queued.
  void flush() noexcept;
  /// Starts a runner, if one is needed.
  void run() noexcept;
  /// Asks for a graceful end. Needs no lock.
  void leave() noexcept;
  /// After anything that may have left it with nothing to do.
  void noteProgress() noexcept;
  /// What the client's kernel has acknowledged, give or take TLS's framing. Not while `writing`.
  std::int64_t delivered() const noexcept {
    return written - static_cast<std::int64_t>(transport.socket().unacknowledged());
  }

  ServerState& server;
  Transport& transport;
  Roster::Entry& entry;
  const RequestId firstId;
  Session session;

  WaitGroup runners;
  int freeRunners = 0;  ///< Those that will soon look for a stream, new ones too.

  Cond writerWakes;
  bool wantsFlush = false;
  bool writing = false;
  std::int64_t written = 0;

  std::atomic<bool> leaving{false};
  std::optional<Clock::time_point> idleSince;  ///< Without a stream, or a byte to write.
  BurstClock clock;
};

}  // namespace gort::http::detail::h2
