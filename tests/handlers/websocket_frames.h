// What a WebSocket client sends, by RFC 6455.
#pragma once

#include <string>

#include "http/harness.h"

namespace gort::handlers::test {

/// The bits of a frame's first byte.
inline constexpr int kFinal = 0x80, kText = 1, kBinary = 2, kPing = 9;

/// With the RFC's sample key.
inline std::string webSocketRequest(const std::string& target) {
  return http::test::get(
      target,
      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n");
}

/// Of a frame without a mask.
inline std::string frameHead(int first, std::size_t size) {
  const int sizeBytes = size < 126 ? 0 : size < 65'536 ? 2 : 8;
  std::string head{static_cast<char>(first), static_cast<char>(sizeBytes == 0   ? size
                                                               : sizeBytes == 2 ? 126
                                                                                : 127)};
  for (int i = sizeBytes - 1; i >= 0; --i) head += static_cast<char>(size >> (8 * i));
  return head;
}

inline std::string maskedFrame(int first, std::string payload) {
  const std::string mask = "mask";
  std::string head = frameHead(first, payload.size());
  head[1] |= '\x80';
  for (std::size_t i = 0; i < payload.size(); ++i) payload[i] ^= mask[i % mask.size()];
  return head + mask + payload;
}

}  // namespace gort::handlers::test
