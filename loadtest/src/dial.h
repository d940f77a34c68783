// Opens connections to the server.
#pragma once

#include <sys/socket.h>

#include <optional>
#include <vector>

#include "channel.h"
#include "options.h"

namespace gort::load {

struct Endpoint {
  sockaddr_storage address;
  socklen_t size;
  const Tls* tls;
};

/// A channel whose connect may still be under way, or the errno that stopped it.
struct Dialed {
  std::optional<Channel> channel;
  int error = 0;
};

/// Never waits.
Dialed dial(const Endpoint& endpoint);

struct Foothold {
  Endpoint endpoint;
  std::vector<Channel> channels;
};

/// Picks the host's first address that accepts a connection, and opens up to `count` there.
/// Waits: 5 s for each address, then for the other connections until none has been ready for 1 s.
/// Fails: throws std::runtime_error if no address accepts, or passes its handshake.
Foothold openConnections(const Options& options, std::size_t count);

/// Raises the soft descriptor limit, and returns how many of `wanted` connections then fit.
std::size_t makeRoomFor(std::size_t wanted);

}  // namespace gort::load
