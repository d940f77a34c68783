// ServerOptions::minRate.
#include <gmock/gmock.h>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;

class Rate : public ServerTest {
 protected:
  static constexpr std::size_t kLarge = 8 << 20;

  void startWith(ServerOptions options) {
    options.onAccess = [this](const Access& access) { (access.cut ? cut_ : whole_) = true; };
    make(std::move(options)).route("/large", [](const Request&, Response& response) {
      response.send(std::string(kLarge, 'a'));
    });
    start();
  }

  std::atomic<bool> cut_ = false;
  std::atomic<bool> whole_ = false;
};
INSTANTIATE_TEST_SUITE_P(At, Rate, testing::Values(0, 2, kOverTls), procsName);

TEST_P(Rate, ABodyThatTricklesBelowItTimesOut) {
  startWith({.ioTimeout = 200ms, .minRate = 100'000});
  Client client(port());
  client.send("PUT /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 1000000\r\n\r\n");
  await([&] { return client.send("a").readable(); });
  EXPECT_EQ(client.reply().status, 408);
}

TEST_P(Rate, ABodyAboveItMayTakeLongerThanTheTimeout) {
  startWith({.ioTimeout = 1s});
  Client client(port());
  client.send("PUT /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 36000\r\n\r\n");
  for (int i = 0; i < 120; ++i, std::this_thread::sleep_for(10ms)) client.send(noise(300));
  EXPECT_EQ(client.reply().body.size(), 36000U);
}

// In a second, these take far less than would make the socket writable again.
TEST_P(Rate, AReplyThatIsReadAboveItGoesOnThoughTheSendBufferStaysFull) {
  startWith({.ioTimeout = 1s});
  Client client(port());
  client.send(get("/large")).replyHead();
  std::size_t left = kLarge;
  for (int i = 0; i < 60; ++i, std::this_thread::sleep_for(25ms))
    left -= client.read(16 << 10).size();
  EXPECT_EQ(client.read(left).size(), left);
  await([&] { return whole_.load(); });
}

TEST_P(Rate, AReplyThatIsReadBelowItIsCut) {
  startWith({.ioTimeout = 200ms, .minRate = 100'000'000});
  Client client(port());
  client.send(get("/large")).replyHead();
  while (!cut_ && !whole_) {
    client.read(16 << 10);
    std::this_thread::sleep_for(25ms);
  }
  EXPECT_TRUE(cut_);
}

}  // namespace
}  // namespace gort::http::test
