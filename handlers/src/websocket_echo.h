// Sends each WebSocket message back, once the handshake is over.
#pragma once

#include <gort/http.h>
#include <gort/internal/memory_budget.h>

#include <chrono>
#include <cstdint>
#include <stop_token>

namespace gort::handlers {

struct WebSocketLimits {
  /// Bytes in a message from the client. Beyond it: close code 1009.
  std::uint64_t message = 0;
  /// Bytes in a frame to the client.
  std::uint64_t fragment = 0;
  /// Without a byte from the client. Beyond it: close code 1001.
  std::chrono::nanoseconds silence{};
};

/// Returns when the conversation is over; `drain` ends it with close code 1001. A message
/// counts against `memory`. Waits.
void echoWebSocket(http::Stream& stream, const WebSocketLimits& limits,
                   const std::stop_token& drain, http::detail::Reservation& memory);

}  // namespace gort::handlers
