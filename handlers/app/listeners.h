// The sockets that gort-echo serves: those that systemd passes on, or else its own.
#pragma once

#include <gort/net.h>

#include <optional>
#include <vector>

#include "config.h"

namespace gort::app {

struct Listeners {
  struct Main {
    net::Listener listener;
    Port port;
  };
  std::vector<Main> main;  ///< At least one.
  std::optional<net::Listener> admin;
};

/// Call it before any thread starts, since it changes the environment.
/// Throws: std::runtime_error, naming the flag or the passed socket.
Listeners openListeners(const Config& config);

}  // namespace gort::app
