// The WebSocket echo, in the process and so under the sanitizers. tests/e2e has the details.
#include <gmock/gmock.h>

#include "handlers/fixture.h"
#include "handlers/websocket_frames.h"
#include "support/runtime_test.h"
#include "websocket_echo.h"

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

class WebSocketJobs : public ServerTest {
 protected:
  /// The level of a handler that has computed for long, and then received these frames.
  int levelAfter(const std::string& frames) {
    Client client(port());
    client.send(webSocketRequest("/ws") + frames).finishSending().rest();
    return level_;
  }

  void SetUp() override {
    makeEmpty().route("GET /ws", [this](const http::Request& request, http::Response& response) {
      http::Stream stream = response.upgrade("websocket");
      http::detail::Reservation memory(request);
      const Timer timer(std::chrono::hours(1));  // with a timer on the P, every run is timed
      yield();
      gort::test::burn(std::chrono::milliseconds(100));
      echoWebSocket(stream, {100, 100, std::chrono::minutes(1)}, {}, memory);
      yield();
      level_ = snapshot().procs[0].level;
    });
    start();
  }

 private:
  std::atomic<int> level_ = 0;
};
INSTANTIATE_TEST_SUITE_P(At, WebSocketJobs, testing::Values(1), procsName);

TEST_P(WebSocketJobs, OnlyAWholeMessageEndsOne) {
  constexpr int kLong = 7;
  EXPECT_LT(levelAfter(maskedFrame(kFinal | kText, "whole")), kLong);
  EXPECT_LT(levelAfter(maskedFrame(kFinal | kPing, "")), kLong);
  EXPECT_GE(levelAfter(maskedFrame(kText, "part") + maskedFrame(kFinal | kPing, "")), kLong);
}

}  // namespace
}  // namespace gort::handlers::test
