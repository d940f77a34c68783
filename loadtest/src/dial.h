// Opens TCP connections to the server.
#pragma once

#include <sys/socket.h>

#include <vector>

#include "fd.h"
#include "url.h"

namespace gort::load {

struct Endpoint {
  sockaddr_storage address;
  socklen_t size;
};

/// A socket whose connect may still be under way, or the errno that stopped it.
struct Dialed {
  Fd socket;
  int error = 0;
};

/// Never waits.
Dialed dial(const Endpoint& endpoint);

struct Foothold {
  Endpoint endpoint;
  std::vector<Fd> sockets;
};

/// Picks the host's first address that accepts a connection, and opens up to `count` there.
/// Waits: 5 s for each address, then 1 s for the other connections, going on without the late ones.
/// Fails: throws std::runtime_error if no address accepts.
Foothold openConnections(const Url& url, std::size_t count);

/// Raises the soft descriptor limit, and returns how many of `wanted` connections then fit.
std::size_t makeRoomFor(std::size_t wanted);

}  // namespace gort::load
