// HTTP/2 clients that flood the server or send it nonsense.
#include <random>

#include "http/h2_server.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Http2, TooManyResetsCloseTheConnection) {
  serve();
  H2Client client(port());
  std::string frames;
  for (int id = 1; id < 100'000; id += 2)
    frames += frame(NGHTTP2_HEADERS, 5, id, "\x82\x86\x84\x01\x01t") + resetFrame(id);
  flood(client, frames);
  expectClosedFor(client, "too many streams have been reset");
}

TEST_P(Http2, SoDoResetsThatItIsMadeToSend) {
  serve();
  H2Client client(port());
  std::string frames;
  for (int id = 1; id < 100'000; id += 2) frames += frame(NGHTTP2_HEADERS, 5, id, "\x82");
  flood(client, frames);
  expectClosedFor(client, "closed the HTTP/2 connection of 127.0.0.1");
}

TEST_P(Http2, TooManyControlFramesCloseTheConnection) {
  serve();
  for (const std::string& one : {frame(NGHTTP2_PING, 1, 0, "12345678"), frame(NGHTTP2_DATA, 0, 1),
                                 frame(NGHTTP2_PRIORITY, 0, 9, bigEndian(0, 5)),
                                 frame(NGHTTP2_WINDOW_UPDATE, 0, 0, bigEndian(1))}) {
    H2Client client(port());
    client.open("/echo");
    std::string frames;
    for (int i = 0; i < 100'000; ++i) frames += one;
    const std::size_t before = problems().size();
    flood(client, frames);
    await([&] { return problems().size() > before; });
    expectClosedFor(client, "too many control frames");
  }
}

TEST_P(Http2, AHeaderBlockThatUnpacksToFarTooMuchClosesTheConnection) {
  serve();
  H2Client client(port());
  // One field of 4,000 bytes goes into the table, and each further byte stands for it.
  const std::string block =
      "\x82\x86\x84\x40\x01z\x7f\xa1\x1e" + std::string(4000, 'z') + std::string(9000, '\xbe');
  flood(client, frame(NGHTTP2_HEADERS, 5, 1, block));
  expectClosedFor(client, "far over the limit");
  ASSERT_EQ(client.goAways.size(), 1U);
  EXPECT_EQ(client.goAways[0].code, NGHTTP2_ENHANCE_YOUR_CALM);
}

TEST_P(Http2, AHeaderBlockWithoutEndClosesTheConnection) {
  serve();
  H2Client client(port());
  std::string frames = frame(NGHTTP2_HEADERS, 0, 1, "\x82");
  for (int i = 0; i < 100; ++i) frames += frame(NGHTTP2_CONTINUATION, 0, 1);
  flood(client, frames);
  expectClosedFor(client, "CONTINUATION");
}

TEST_P(Http2, NoFramesHoweverBrokenLeaveAnythingBehind) {
  serve();
  std::mt19937 random(GetParam());
  const std::string frames[] = {
      requestFrame(1, "POST", "/duplex", {}, false),
      frame(NGHTTP2_DATA, 0, 1, "abc"),
      requestFrame(3, "GET", "/head/a", {{"cookie", "a"}, {"expect", "100-continue"}}),
      requestFrame(5, "POST", "/echo", {{"content-length", "2"}}, false),
      frame(NGHTTP2_SETTINGS, 0, 0, bigEndian(4, 2) + bigEndian(1)),
      frame(NGHTTP2_DATA, 1, 5, "ab"),
      frame(NGHTTP2_WINDOW_UPDATE, 0, 1, bigEndian(9)),
      headersFrame(1, {{"x-end", "z"}}, true),
      resetFrame(3),
      frame(NGHTTP2_GOAWAY, 0, 0, bigEndian(0, 8))};
  for (int round = 0; round < (std::getenv("LONG_CHECKS") ? 20'000 : 100); ++round) {
    H2Client client(port());
    std::string input;
    for (const std::string& each : frames) {
      for (auto times = (random() % 8 + 6) / 7; times > 0; --times) input += each;
    }
    for (auto changes = random() % 3; changes > 0; --changes) {
      input[random() % input.size()] ^= static_cast<char>(1 << random() % 8);
    }
    try {
      const std::size_t cut = random() % input.size();
      client.socket.send(input.substr(0, cut)).send(input.substr(cut)).finishSending().rest();
    } catch (const std::system_error& error) {
      ASSERT_NE(error.code(), std::errc::resource_unavailable_try_again) << "round " << round;
    }
  }
  await([&] { return server().stats().openConnections == 0; });
  EXPECT_EQ(server().stats().bodyMemory, 0U);
  EXPECT_EQ(H2Client(port()).post("/echo", "next").body, "next");
}

}  // namespace
}  // namespace gort::http::test
