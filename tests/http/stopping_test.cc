// No end of a connection, and no shutdown, loses a request that has come or a reply that has left.
#include <gmock/gmock.h>

#include <deque>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::UnorderedElementsAre;

// More than a client's kernel takes unread, and less than the server's does.
const std::string kQueued = noise(512 << 10);

class Stopping : public ServerTest {
 protected:
  /// With /queued, and /gate, which waits for the test.
  void makeWithRoutes(ServerOptions options = {}) {
    options.onAccess = [this](const Access& access) {
      const std::lock_guard held(cutsLock_);
      if (access.cut) cuts_.emplace_back(access.target);
    };
    make(std::move(options));
    server().route("/queued", [this](const Request&, Response& response) {
      response.send(kQueued);
      reached_.release();
    });
    server().route("/gate", [this](const Request&, Response& response) {
      reached_.release();
      gate_.acquire(30s).value();
      response.send("gate");
    });
  }
  void awaitHandler() { reached_.acquire(30s).value(); }
  void openGate() { gate_.release(); }
  /// The targets that the access log has as cut.
  std::vector<std::string> cuts() {
    const std::lock_guard held(cutsLock_);
    return cuts_;
  }

  /// Sends once the server is done with the connection, and only then reads.
  static void expectQueuedDespiteMoreInput(Client& client) {
    client.awaitServersEnd();
    std::this_thread::sleep_for(250ms);  // a silence that a drain would take for the end
    client.send(get("/echo"));
    EXPECT_TRUE(client.reply().body == kQueued);
    EXPECT_EQ(client.rest(), "");
    EXPECT_TRUE(client.closedProperly());
  }

 private:
  Semaphore reached_{0};
  Semaphore gate_{0};
  std::mutex cutsLock_;
  std::vector<std::string> cuts_;
};
INSTANTIATE_TEST_SUITE_P(At, Stopping, testing::Values(0, 1, 2, 8, kOverTls), procsName);

TEST_P(Stopping, AShutdownDeliversTheQueuedReplyOfAnIdleConnection) {
  makeWithRoutes();
  start();
  Client client(port());
  client.send(get("/queued"));
  awaitHandler();
  server().shutdown();
  expectQueuedDespiteMoreInput(client);
}

TEST_P(Stopping, SoDoesAnIdleTimeout) {
  makeWithRoutes({.idleTimeout = 1ms});
  start();
  Client client(port());
  client.send(get("/queued"));
  awaitHandler();
  expectQueuedDespiteMoreInput(client);
}

TEST_P(Stopping, SoDoesACloseThatTheClientAskedFor) {
  makeWithRoutes();
  start();
  Client client(port());
  client.send(get("/queued", "Connection: close\r\n"));
  awaitHandler();
  expectQueuedDespiteMoreInput(client);
}

TEST_P(Stopping, ARequestBehindAReplyInProgressIsAnswered) {
  const std::string large = noise(8 << 20);
  make().route("/large", [large](const Request&, Response& response) { response.send(large); });
  start();
  Client client(port());
  EXPECT_EQ(client.send(get("/large")).replyHead().header("Connection"), std::nullopt);
  client.send(post("/echo", "second")).awaitArrival();
  server().shutdown();
  EXPECT_TRUE(client.read(large.size()) == large);
  EXPECT_EQ(client.reply().body, "second");
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Stopping, AClientThatResetsEndsTheWaitForIt) {
  makeWithRoutes({.ioTimeout = 1h});
  start();
  Client client(port());
  client.send(get("/queued")).finishSending();
  awaitHandler();
  server().shutdown();
  client.awaitServersEnd();
  client.close();
  join();
  EXPECT_EQ(server().stats().cutConnections, 0U);
}

TEST_P(Stopping, EveryPipelinedRequestThatHasComeIsAnswered) {
  makeWithRoutes();
  start();
  Client client(port());
  client.send(get("/gate") + post("/echo", "read with the first"));
  awaitHandler();
  for (int i = 0; i < 5; ++i) client.send(post("/echo", noise(i * 5000)));
  client.awaitArrival();
  server().shutdown();
  openGate();
  EXPECT_EQ(client.reply().body, "gate");
  EXPECT_EQ(client.reply().body, "read with the first");
  for (int i = 0; i < 5; ++i) {
    const Reply reply = client.reply();
    EXPECT_TRUE(reply.body == noise(i * 5000)) << i;
    EXPECT_EQ(reply.header("Connection").has_value(), i == 4) << i;
  }
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Stopping, AClientThatStaysARequestAheadDoesNotPutItOff) {
  makeWithRoutes();
  start();
  Client client(port());
  client.send(get("/gate"));
  awaitHandler();
  client.send(get("/gate")).awaitArrival();
  server().shutdown();
  openGate();
  EXPECT_EQ(client.reply().header("Connection"), std::nullopt);
  // Under TLS the framing of what had come counts as input too, which is worth one more request.
  for (int left = GetParam() == kOverTls ? 2 : 1; left > 0; --left) {
    awaitHandler();
    client.send(get("/gate")).awaitArrival();
    openGate();
    EXPECT_EQ(client.reply().header("Connection") == "close", left == 1);
  }
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Stopping, ThoseInTheListenQueueAreServedWithinTheLimit) {
  if (GetParam() == kOverTls) GTEST_SKIP() << "they would wait for their handshakes";
  makeWithRoutes({.maxConnections = 1});
  start();
  Client first(port());
  first.send(get("/gate"));
  awaitHandler();
  std::deque<Client> queued;
  for (int i = 0; i < 3; ++i) {
    queued.emplace_back(port()).send(post("/echo", std::to_string(i))).awaitArrival();
  }
  server().shutdown();
  EXPECT_THROW(Client{port()}, std::system_error);
  for (const Client& client : queued) EXPECT_FALSE(client.readable());
  openGate();
  EXPECT_EQ(first.reply().body, "gate");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(queued[i].reply().body, std::to_string(i));
}

TEST_P(Stopping, AClientThatNeverReadsCountsAsCut) {
  makeWithRoutes({.ioTimeout = 50ms});
  server().route("/large", [this](const Request&, Response& response) {
    server().shutdown();
    response.send(std::string(32 << 20, 'a'));
  });
  start();
  Client queued(port());
  queued.send(get("/queued"));
  awaitHandler();
  Client large(port());
  large.send(get("/large"));
  join();
  EXPECT_EQ(server().stats().cutConnections, 2U);
  EXPECT_THAT(cuts(), UnorderedElementsAre("/queued", "/large"));
}

TEST_P(Stopping, CloseReportsEachUnfinishedConnectionOnce) {
  makeWithRoutes();
  start();
  Client done(port());
  EXPECT_EQ(done.get("/echo").status, 200);
  Client queued(port());
  queued.send(get("/queued"));
  awaitHandler();
  Client handled(port());
  handled.send(get("/gate?" + std::string(200, 'a')));
  awaitHandler();
  Client uploading(port());
  uploading.send("PUT /echo?up HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n")
      .deliver("a")
      .deliver("b");
  server().shutdown();
  await([&] { return server().stats().openConnections == 3; });

  server().close();
  EXPECT_EQ(handled.rest(), "");
  openGate();
  join();
  EXPECT_EQ(server().stats().cutConnections, 3U);
  EXPECT_THAT(cuts(),
              UnorderedElementsAre("/queued", "/gate?" + std::string(82, 'a') + "...", "/echo?up"));
}

}  // namespace
}  // namespace gort::http::test
