#pragma once

#include <gort/net.h>

#include "support/runtime_test.h"

namespace gort::test {

/// Two ends of a loopback connection.
struct Pair {
  explicit Pair(std::string_view address = "127.0.0.1:0") {
    net::Listener listener = net::listen(address).value();
    client = net::dial(listener.address()).value();
    server = listener.accept().value();
  }
  net::Conn client;
  net::Conn server;
};

inline std::string readAll(net::Conn& conn) {
  std::string all;
  char bytes[8192];
  while (const std::size_t got = conn.read(bytes).value()) all.append(bytes, got);
  return all;
}

/// Returns once `count` more goroutines have parked on sockets than had at `before`.
inline void awaitParks(const Stats& before, std::uint64_t count = 1) {
  await([&] { return stats().netpollParks >= before.netpollParks + count; });
}

}  // namespace gort::test
