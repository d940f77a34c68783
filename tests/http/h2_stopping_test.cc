// HTTP/2 connections while the server shuts down.
#include "http/h2_server.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Http2, AShutdownAnswersWhatWasOnItsWayAndThenCloses) {
  serve();
  H2Client client(port());
  client.answersPings = false;
  const int slow = client.get("/gate");
  await([&] { return entered == 1; });
  server().shutdown();
  client.until([&] { return client.pingsHeard == 1; });
  ASSERT_EQ(client.goAways.size(), 1U);
  EXPECT_EQ(client.goAways[0].last, 0x7fffffffU);
  client.socket.send(requestFrame(3, "GET", "/bytes/9") +
                     frame(NGHTTP2_PING, 1, 0, bigEndian(0, 8)));
  client.until([&] { return client.goAways.size() == 2; });
  gate.release();
  EXPECT_EQ(client.reply(slow).body, "open");
  // It says which it took: a test that has stalled for a second comes too late.
  const bool wasTaken = client.goAways[1].last == 3;
  EXPECT_EQ((wasTaken ? client.reply(3) : client.streams[3]).body, wasTaken ? noise(9) : "");
  EXPECT_EQ(client.socket.rest(), "");
  EXPECT_TRUE(client.socket.closedProperly());
  client.socket.close();
  join();
  EXPECT_EQ(server().stats().cutConnections, 0U);
}

TEST_P(Http2, NoStreamRunsAfterTheLastThatAQueuedGoAwayNames) {
  prepare();
  server().route("/endless", [this](const Request&, Response& response) {
    while (passed == 0 && response.write(std::string(100'000, 'x'))) continue;
  });
  std::atomic<bool> ran = false;
  server().route("/once", [&](const Request&, Response&) { ran = true; });
  start();
  H2Client client(port());
  client.socket.send(
      frame(NGHTTP2_SETTINGS, 0, 0,
            bigEndian(NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 2) + bigEndian(1 << 30)) +
      frame(NGHTTP2_WINDOW_UPDATE, 0, 0, bigEndian(1 << 30)));
  const int endless = client.get("/endless");
  client.until([&] { return client.streams[endless].status() == 200; });
  std::this_thread::sleep_for(100ms);  // to fill the output; the test holds without that too
  server().shutdown();
  std::this_thread::sleep_for(1200ms);  // longer than the server waits for its ping
  const int once = client.get("/once");
  std::this_thread::sleep_for(20ms);
  passed = 1;
  client.awaitClose();
  ASSERT_EQ(client.goAways.size(), 2U);
  EXPECT_EQ(ran, std::cmp_equal(client.goAways[1].last, once));
  EXPECT_TRUE(client.streams[endless].ended);
}

// Its answers would meet a reset, and most clients give up at a send that fails.
TEST_P(Http2, AShutdownWaitsForAClientThatIsStillReadingWhatItsKernelHas) {
  serve();
  H2Client client(port());
  client.ping();
  const int id = client.get("/bytes/50000");
  client.until([&] { return client.streams[id].status() == 200; });
  server().shutdown();
  client.socket.awaitServersEnd();
  std::this_thread::sleep_for(200ms);
  EXPECT_EQ(client.reply(id).body, noise(50'000));
  client.awaitClose();
  EXPECT_EQ(client.goAways.size(), 2U);
  client.socket.close();
  join();
  EXPECT_EQ(server().stats().cutConnections, 0U);
}

TEST_P(Http2, AFaultThatDropsStreamsDuringAShutdownIsACut) {
  serve();
  H2Client client(port());
  client.get("/gate");
  await([&] { return entered == 1; });
  server().announceShutdown();
  client.socket.send(frame(NGHTTP2_DATA, 0, 0, "on no stream"));
  client.awaitClose();
  await([&] { return server().stats().cutConnections == 1; });
}

TEST_P(Http2, AnnouncingAShutdownEndsAConnectionAfterItsNextReply) {
  serve();
  server().announceShutdown();
  H2Client client(port());
  EXPECT_EQ(client.post("/echo", "last").body, "last");
  client.until([&] { return client.goAways.size() == 2; });
  EXPECT_EQ(client.goAways[1].last, 1U);
}

TEST_P(Http2, CloseCountsOnlyAConnectionWithWorkLeft) {
  serve();
  H2Client idle(port()), busy(port());
  idle.ping();
  idle.socket.close();
  await([&] { return server().stats().openConnections == 1; });
  busy.get("/gate");
  await([&] { return entered == 1; });
  server().close();
  EXPECT_EQ(server().stats().cutConnections, 1U);
}

}  // namespace
}  // namespace gort::http::test
