// What ordinary clients do to a connection, and the right answers.
#include <gmock/gmock.h>

#include <deque>

#include "http/harness.h"
#include "support/runtime_test.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using gort::test::scaled;
using testing::ElementsAre;
using testing::HasSubstr;

class Connection : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, Connection, testing::Values(0, 1, 2, 8, kOverTls), procsName);

TEST_P(Connection, EchoesBodiesOfEverySizeWrittenBeforeAnyRead) {
  start();
  Client client(port());
  for (const std::size_t size :
       {0, 1, 24'400, 24'576, 32'768, 65'536, 1 << 20, scaled(20) << 20, 7}) {
    const std::string body = noise(size);
    EXPECT_TRUE(client.send(post("/echo", body)).reply().body == body) << size;
  }
  EXPECT_EQ(server().stats().acceptedConnections, 1U);
  EXPECT_EQ(server().stats().replies[2], 9U);
}

TEST_P(Connection, KeepsManyClientsBytesApart) {
  start();
  std::deque<Client> clients;
  for (int i = 0; i < 50; ++i) clients.emplace_back(port());
  for (int round = 0; round < 2 + scaled(8); ++round) {
    const auto body = [&](std::size_t i) { return noise(i * 1500 + round); };
    for (std::size_t i = 0; i < clients.size(); ++i) clients[i].send(post("/echo", body(i)));
    for (std::size_t i = 0; i < clients.size(); ++i) {
      ASSERT_TRUE(clients[i].reply().body == body(i)) << "client " << i;
    }
  }
}

TEST_P(Connection, AnswersARequestSentAByteAtATime) {
  start();
  Client client(port());
  for (const char byte : post("/echo?é", "one") + post("/echo", "two")) client.send({&byte, 1});
  EXPECT_EQ(client.reply().body, "one");
  EXPECT_EQ(client.reply().body, "two");
}

TEST_P(Connection, KeepsHttp10AliveOnlyWhenAsked) {
  start();
  Client client(port());
  const Reply kept = client.send("GET /echo HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n").reply();
  EXPECT_EQ(kept.header("Connection"), "keep-alive");
  EXPECT_EQ(kept.header("Content-Length"), "0");
  EXPECT_EQ(client.send("GET /echo HTTP/1.0\r\n\r\n").reply().header("Connection"), "close");
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Connection, IgnoresWhatFollowsConnectionClose) {
  start();
  Client client(port());
  client.send(post("/echo", "last", "Connection: close\r\n") + get("/echo"));
  EXPECT_EQ(client.reply().body, "last");
  EXPECT_EQ(client.rest(), "");
  EXPECT_TRUE(client.closedProperly());
}

TEST_P(Connection, SendsContinueOrTheRefusalBeforeTheBody) {
  make({.maxBody = 4});
  start();
  Client client(port());
  const std::string head = "PUT /echo HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\n";
  EXPECT_EQ(client.send(head + "Content-Length: 4\r\n\r\n").replyHead().status, 100);
  EXPECT_EQ(client.send("body").reply().body, "body");
  EXPECT_EQ(client.send(head + "Content-Length: 5\r\n\r\n").reply().status, 413);
}

TEST_P(Connection, AnswersAPipelinedBatchInOneWrite) {
  start();
  Client client(port());
  std::string batch;
  for (int i = 0; i < 16; ++i) batch += post("/echo", std::to_string(i));
  client.send(batch);
  for (int i = 0; i < 16; ++i) EXPECT_EQ(client.reply().body, std::to_string(i));
  EXPECT_EQ(client.segmentsReceived(), 1U);
}

TEST_P(Connection, AnswersAPipelineLongerThanItsBuffers) {
  start();
  Client client(port());
  constexpr int kRequests = 5000;
  std::string batch;
  for (int i = 0; i < kRequests; ++i) batch += post("/echo", noise(i % 300));
  EXPECT_EQ(client.get("/echo").status, 200);
  const std::jthread sender([&] { client.send(batch); });
  for (int i = 0; i < kRequests; ++i) EXPECT_TRUE(client.reply().body == noise(i % 300)) << i;
}

TEST_P(Connection, FlushesEarlierRepliesBeforeASlowHandler) {
  const auto gate = std::make_shared<Semaphore>(0);
  make().route("/slow", [gate](const Request&, Response& response) {
    gate->acquire(30s).value();
    response.send("slow");
  });
  start();
  Client client(port());
  client.send(post("/echo", "before") + get("/slow") + post("/echo", "after"));
  EXPECT_EQ(client.reply().body, "before");
  EXPECT_FALSE(client.readable());
  gate->release();
  EXPECT_EQ(client.reply().body, "slow");
  EXPECT_EQ(client.reply().body, "after");
}

TEST_P(Connection, LetsAClientThatIsStillUploadingReadItsRefusal) {
  make({.maxBody = 1000});
  start();
  Client client(port());
  const Reply reply = client.send(post("/echo", noise(16 << 20))).reply();
  EXPECT_EQ(reply.status, 413);
  EXPECT_EQ(reply.header("Connection"), "close");
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Connection, RefusesAfterEarlierRepliesAndReportsTheCause) {
  start();
  Client client(port());
  client.send(post("/echo", "good") + "GET / HTTP/1.1\r\n\r\n" + get("/echo"));
  EXPECT_EQ(client.reply().body, "good");
  EXPECT_EQ(client.reply().body, "the Host header is missing\n");
  EXPECT_EQ(client.rest(), "");
  EXPECT_THAT(problems(), ElementsAre(AllOf(HasSubstr("127.0.0.1:"), HasSubstr("Host"))));
}

TEST_P(Connection, RefusesHeadWithoutABody) {
  start();
  Client client(port());
  EXPECT_EQ(client.send("HEAD / HTTP/1.1\r\n\r\n").replyHead().status, 400);
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Connection, AnswersWholeRequestsBeforeAHalfClose) {
  start();
  Client client(port());
  const std::string request = post("/echo", "whole");
  client.send(request + request.substr(0, request.size() - 1)).finishSending();
  EXPECT_EQ(client.reply().body, "whole");
  EXPECT_THAT(client.reply().body, HasSubstr("ended early"));
  EXPECT_EQ(client.rest(), "");
}

TEST_P(Connection, TimesOutAHeadThatKeepsTrickling) {
  if (GetParam() == kOverTls) GTEST_SKIP() << "the handshake alone may take that long";
  make({.headerTimeout = 100ms, .idleTimeout = 1h, .ioTimeout = 1h});
  start();
  Client client(port());
  client.send("GET /");
  await([&] { return client.send("a").readable(); });
  EXPECT_EQ(client.reply().status, 408);
}

TEST_P(Connection, TimesOutASilentNewConnection) {
  make({.headerTimeout = 50ms, .idleTimeout = 1h, .ioTimeout = 1h});
  start();
  EXPECT_EQ(Client(port()).rest(), "");
}

TEST_P(Connection, TimesOutBetweenRequests) {
  make({.headerTimeout = 1h, .idleTimeout = 50ms, .ioTimeout = 1h});
  start();
  Client client(port());
  EXPECT_EQ(client.get("/echo").status, 200);
  EXPECT_EQ(client.rest(), "");
  EXPECT_TRUE(client.closedProperly());
}

TEST_P(Connection, TimesOutAStalledBodyAndAnUnreadReply) {
  const std::string big(32 << 20, 'a');
  make({.headerTimeout = 1h, .idleTimeout = 1h, .ioTimeout = 50ms})
      .route("/big", [big](const Request&, Response& response) { response.send(big); });
  start();
  const std::string request = post("/echo", "body");
  EXPECT_EQ(Client(port()).send(request.substr(0, request.size() - 1)).reply().status, 408);

  Client deaf(port());
  EXPECT_EQ(deaf.send(get("/big")).replyHead().status, 200);
  await([&] { return server().stats().openConnections == 0; });
  EXPECT_LT(deaf.rest().size(), big.size());
}

TEST_P(Connection, WaitsInTheListenQueueBeyondTheLimit) {
  if (GetParam() == kOverTls) GTEST_SKIP() << "the second client would wait for its handshake";
  make({.maxConnections = 1});
  start();
  Client first(port());
  Client second(port());
  second.send(post("/echo", "second"));
  for (int i = 0; i < 20; ++i) EXPECT_EQ(first.get("/echo").status, 200);
  EXPECT_FALSE(second.readable());
  EXPECT_EQ(server().stats().acceptedConnections, 1U);
  first.close();
  EXPECT_EQ(second.reply().body, "second");
}

TEST_P(Connection, ShutdownClosesTheIdleAndFinishesTheBusy) {
  make({.maxConnections = 3, .headerTimeout = 1h, .idleTimeout = 1h});
  start();
  Client silent(port());
  Client idle(port());
  Client busy(port());
  EXPECT_EQ(idle.get("/echo").status, 200);
  const std::string request = post("/echo", "x", "Expect: 100-continue\r\n");
  EXPECT_EQ(busy.send(request.substr(0, request.size() - 1)).replyHead().status, 100);

  server().shutdown();
  EXPECT_TRUE(server().draining());
  EXPECT_EQ(idle.rest(), "");
  EXPECT_TRUE(idle.closedProperly());
  EXPECT_EQ(silent.rest(), "");
  EXPECT_THROW(Client{port()}, std::system_error);
  const Reply reply = busy.send("x").reply();
  EXPECT_EQ(reply.body, "x");
  EXPECT_EQ(reply.header("Connection"), "close");
  join();
}

TEST_P(Connection, ShutdownBeforeServeEndsItAtOnce) {
  make().shutdown();
  start();
  join();
  EXPECT_EQ(server().stats().acceptedConnections, 0U);
}

}  // namespace
}  // namespace gort::http::test
