// /ws: the opening handshake of RFC 6455, section 4.2.
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>
#include <openssl/sha.h>

#include <array>

#include "encoding.h"
#include "form.h"
#include "handlers.h"
#include "websocket_echo.h"

namespace gort::handlers {
namespace {

using http::detail::firstItem;

constexpr std::uint64_t kLargestMessage = std::uint64_t{64} << 20;

/// Throws: http::Error 400 unless the key is 16 bytes in base64.
std::string acceptanceOf(std::string_view key) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (key.find_first_not_of(kDigits) != 22 || key.substr(22) != "==") {
    Argument{"Sec-WebSocket-Key", key}.reject("16 bytes in base64");
  }
  const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  if (::SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data()) ==
      nullptr) {
    throw std::runtime_error("OpenSSL cannot compute SHA-1");
  }
  return base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

WebSocketLimits limitsOf(const Form& query) {
  return {.message = query.get("max_message_size", "64MiB").size(1, kLargestMessage),
          .fragment = query.get("max_fragment_size", "64MiB").size(1, kLargestMessage),
          .silence = query.get("timeout", "1h").duration(std::chrono::hours(24))};
}

void serveWebSocket(const std::stop_token& drain, const http::Request& request,
                    http::Response& response) {
  if (request.method() != "GET" || !request.offersUpgrade("websocket") ||
      request.header("Sec-WebSocket-Version") != "13") {
    response.status(426)
        .header("Upgrade", "websocket")
        .header("Sec-WebSocket-Version", "13")
        .header("Content-Type", "text/plain; charset=utf-8")
        .send(
            "this path takes a GET with Connection: Upgrade, Upgrade: websocket and "
            "Sec-WebSocket-Version: 13\n");
    return;
  }
  const WebSocketLimits limits = limitsOf(Form(request.query()));
  response.header("Sec-WebSocket-Accept",
                  acceptanceOf(request.header("Sec-WebSocket-Key").value_or("")));
  // A browser that offers subprotocols gives up unless one is chosen.
  const std::string_view protocol =
      firstItem(request.header("Sec-WebSocket-Protocol").value_or(""), ',');
  if (http::detail::isToken(protocol)) response.header("Sec-WebSocket-Protocol", protocol);
  http::Stream stream = response.upgrade("websocket");
  http::detail::Reservation memory(request);
  echoWebSocket(stream, limits, drain, memory);
}

}  // namespace

http::Handler webSocketHandler(std::stop_token drain) {
  return [drain = std::move(drain)](const http::Request& request, http::Response& response) {
    serveWebSocket(drain, request, response);
  };
}

}  // namespace gort::handlers
