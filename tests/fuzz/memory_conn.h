// Replaces net::Conn, at link time, by a client in memory. Its waits end at once.
//
// Not chosen: a socket. The kernel would decide where the input is cut.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace gort::fuzz {

/// The other end of every Conn. It sends `unsent` and then finishes sending.
struct Peer {
  /// Past this many bytes it resets the connection, since a short request can ask for gigabytes.
  static constexpr std::size_t kMostReceived = std::size_t{256} << 10;
  /// Likewise for a reply in countless steps.
  static constexpr std::size_t kMostWrites = 500;

  std::string_view unsent;
  /// The most that the next read gets.
  std::function<std::size_t()> nextRead;
  /// With it, writes come up short or would block, and a watch sends its byte early.
  bool awkward = false;

  std::string received;
  bool reset = false;
  bool serverFinished = false;
  std::size_t writes = 0;
  bool probed = false;
};

inline Peer peer;

}  // namespace gort::fuzz
