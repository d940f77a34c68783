#pragma once

#include <gort/http.h>

#include <atomic>
#include <stop_token>
#include <string_view>

#include "counters.h"
#include "roster.h"
#include "router.h"

namespace gort::http::detail {

/// What a server's connections share.
struct ServerState {
  explicit ServerState(ServerOptions serverOptions);

  /// Hands one printable line to ServerOptions::onProblem. Waits.
  void report(Problem::Source source, std::string_view message) const noexcept;

  Counters counters;
  Roster roster;
  const ServerOptions options;
  std::atomic<bool> shutdownAnnounced{false};
  Router router;
  Semaphore freeSlots;
  WaitGroup connections;
  std::stop_source stop;
  std::atomic<bool> started{false};
};

}  // namespace gort::http::detail
