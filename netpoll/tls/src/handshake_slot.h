// Lets one handshake compute for each P, while the others stay parked.
//
// A handshake takes one to ten milliseconds inside OpenSSL. Without slots, each one in a flood
// would run a first slice ahead of the established connections, and then be held: with a thread of
// its own, and perhaps with one of malloc's locks.
#pragma once

#include <gort/sync.h>

#include <system_error>

namespace gort::tls::detail {

/// Never keep it across a wait for the peer. On a plain thread it does nothing.
class [[nodiscard]] HandshakeSlot {
 public:
  /// Waits.
  explicit HandshakeSlot(const Deadline& by);

  /// As the deadline says, if it ended the wait.
  std::error_code error() const noexcept { return error_; }

 private:
  std::error_code error_;
  std::unique_lock<RwMutex> held_;
};

}  // namespace gort::tls::detail
