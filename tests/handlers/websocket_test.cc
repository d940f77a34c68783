// The WebSocket echo, in the process and so under the sanitizers. tests/e2e has the details.
#include <gmock/gmock.h>

#include "handlers/fixture.h"
#include "handlers/websocket_frames.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;

class WebSocket : public RoutesTest {};
INSTANTIATE_TEST_SUITE_P(At, WebSocket, testing::Values(2, kOverTls), procsName);

TEST_P(WebSocket, JoinsFragmentsAroundAPingAndClosesAtTheLimit) {
  Client client(port());
  client.send(webSocketRequest("/ws?max_message_size=70000") + maskedFrame(kText, "caf\xC3") +
              maskedFrame(kFinal | kPing, "?") + maskedFrame(kFinal, "\xA9"));
  EXPECT_EQ(client.replyHead().header("Sec-WebSocket-Accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
  EXPECT_EQ(client.read(10),
            "\x8A\x01?\x81\x05"
            "café");
  for (const std::size_t size : {0, 125, 126, 4096, 65'535, 65'536, 70'000}) {
    const std::string echo = frameHead(kFinal | kBinary, size) + noise(size);
    client.send(maskedFrame(kFinal | kBinary, noise(size)));
    EXPECT_TRUE(client.read(echo.size()) == echo) << size;
  }
  client.send(maskedFrame(kFinal | kBinary, noise(70'001)));
  EXPECT_EQ(client.rest(), "\x88\x21\x03\xF1max_message_size is 70000 bytes");
}

TEST_P(WebSocket, SaysGoodbyeAtAShutdown) {
  Client client(port());
  EXPECT_EQ(client.send(webSocketRequest("/ws")).replyHead().status, 101);
  server().shutdown();
  EXPECT_EQ(client.rest(), "\x88\x1D\x03\xE9the server is shutting down");
}

}  // namespace
}  // namespace gort::handlers::test
