// HTTP/2, frame by frame.
#include <cstdio>
#include <cstdlib>

#include "http/h2_server.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

INSTANTIATE_TEST_SUITE_P(At, Http2, testing::Values(0, 1, 8, kOverTls), procsName);

TEST_P(Http2, AHandlerSeesWhatItWouldOverHttp1) {
  serve();
  H2Client client(port());
  const auto& reply = client.fetch(
      "/head/%41é?q", {{"cookie", "a=1"}, {"x-a", " b "}, {"cookie", "c=2"}, {"host", "test"}});
  EXPECT_EQ(reply.body,
            "GET /head/%41%C3%A9?q HTTP/2.0\r\nhost: test\r\nx-a: b\r\ncookie: a=1; c=2\r\n\r\n");
  EXPECT_EQ(reply.headers.at("content-length"), std::to_string(reply.body.size()));
  EXPECT_TRUE(reply.headers.contains("date"));
  client.socket.send(requestFrame(client.nextId(), "HEAD", "/bytes/7"));
  EXPECT_THAT(client.reply(3).headers, Contains(Pair("content-length", "7")));
  EXPECT_EQ(client.streams[3].body, "");
  EXPECT_EQ(server().stats().replies[2], 2U);
}

TEST_P(Http2, AConnectionMayBeCutAtEveryByte) {
  serve();
  const std::string input = H2Client::kPreface + requestFrame(1, "POST", "/duplex", {}, false) +
                            frame(NGHTTP2_DATA, 0, 1, "ab") +
                            headersFrame(1, {{"x-end", "z"}}, true);
  for (std::size_t cut = 1; cut < input.size() && !HasFailure(); cut += GetParam() < 0 ? 7 : 1) {
    H2Client client(port(), false);
    client.socket.deliver(input.substr(0, cut)).send(input.substr(cut));
    EXPECT_EQ(client.reply(1).body, "ab") << cut;
    EXPECT_THAT(client.streams[1].trailers, ElementsAre(Pair("x-end", "z")));
  }
}

TEST_P(Http2, Http1IsStillAnsweredAsSuch) {
  serve();
  const std::string upgrade =
      "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings:\r\n";
  EXPECT_EQ(Client(port()).send(post("/echo", "one", upgrade)).reply().body, "one");
  EXPECT_EQ(Client(port()).deliver("P").send(post("/echo", "two").substr(1)).reply().body, "two");
}

TEST_P(Http2, CanBeSwitchedOff) {
  serve({.http2 = false});
  EXPECT_EQ(Client(port()).send(H2Client::kPreface).reply().status, 505);
}

TEST_P(Http2, BodiesOfEverySizeGoBothWays) {
  serve();
  H2Client client(port());
  for (const std::size_t size : {0, 1, 512, 513, 16'384, 65'535, 65'536, 300'000, 1'300'000}) {
    const std::string body = noise(size);
    EXPECT_TRUE(client.post("/echo", body).body == body) << size;
    EXPECT_TRUE(client.post("/echo", body, {{"content-length", std::to_string(size)}}).body == body)
        << size;
    EXPECT_TRUE(client.post("/duplex", body).body == body) << size;
  }
  await([&] { return server().stats().bodyMemory == 0; });
}

TEST_P(Http2, SendsFilesInterimRepliesAndNoHeaderOfHttp1) {
  prepare();
  const std::string content = noise(200'000);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  std::fwrite(content.data(), 1, content.size(), file.get());
  std::fflush(file.get());
  server().route("/file/{n}", [&](const Request& request, Response& response) {
    response.header("Link", "</a>").inform(103);
    response.header("Keep-Alive", "x")
        .header("Upgrade", "y")
        .header("Long", std::string(60'000, 'l'));
    response.sendFile(fileno(file.get()), 5, std::stoul(std::string(request.pathValue("n"))));
  });
  start();
  H2Client client(port());
  const auto& whole = client.fetch("/file/199995");
  EXPECT_THAT(whole.statuses, ElementsAre(103, 200));
  EXPECT_TRUE(whole.body == content.substr(5));
  EXPECT_EQ(whole.headers.at("long").size(), 60'000U);
  for (const char* name : {"keep-alive", "upgrade", "connection"})
    EXPECT_FALSE(whole.headers.contains(name));
  EXPECT_EQ(client.fetch("/file/199996").reset, NGHTTP2_INTERNAL_ERROR);
  server().shutdown();
  client.socket.close();
  join();
}

TEST_P(Http2, AStreamThatWaitsOrComputesHoldsUpNoOther) {
  prepare();
  server().route("/spin", [this](const Request&, Response& response) {
    const std::atomic<bool>& gone = response.watchClient();
    ++entered;
    while (!gone) pure([] {});
    ++passed;
  });
  server().route("/nap", [](const Request&, Response& response) { response.sleep(1h); },
                 {.quick = true});
  start();
  H2Client client(port());
  client.socket.send(requestFrame(1, "GET", "/spin") + requestFrame(3, "GET", "/gate") +
                     requestFrame(5, "GET", "/nap") + requestFrame(7, "GET", "/bytes/3"));
  EXPECT_EQ(client.reply(7).body, noise(3));
  await([&] { return entered == 2; });
  client.socket.send(resetFrame(1) + resetFrame(5));
  await([&] { return passed == 1; });
  gate.release();
  EXPECT_EQ(client.reply(3).body, "open");
}

TEST_P(Http2, AStalledStreamStallsNoOtherInEitherDirection) {
  serve();
  H2Client client(port());
  client.streams[1].stalled = true;
  client.get("/bytes/1000000");
  client.until([&] { return client.streams[1].body.size() == 65'535; });
  std::vector<int> unread;
  for (int i = 0; i < 20; ++i)
    client.send(unread.emplace_back(client.open("/count")), noise(65'535), false);
  EXPECT_TRUE(client.post("/echo", noise(200'000)).body == noise(200'000));
  EXPECT_EQ(client.streams[1].body.size(), 65'535U);
  for (const int id : unread)
    EXPECT_EQ(client.streams[id].window, 0) << "before the handler has read";

  gate.release(20);
  for (const int id : unread) client.send(id, "more", true);
  for (const int id : unread) EXPECT_EQ(client.reply(id).body, "65539");
  client.streams[1].stalled = false;
  client.socket.send(frame(NGHTTP2_WINDOW_UPDATE, 0, 1, bigEndian(65'535)));
  EXPECT_TRUE(client.reply(1).body == noise(1'000'000));
}

TEST_P(Http2, AWriterWaitsForTheClientsWindow) {
  prepare();
  std::atomic<std::size_t> written = 0;
  server().route("/endless", [&](const Request&, Response& response) {
    while (response.write(std::string(1000, 'x'))) written += 1000;
    ++passed;
  });
  start();
  H2Client client(port());
  client.streams[1].stalled = true;
  client.get("/endless");
  client.until([&] { return client.streams[1].body.size() == 65'535; });
  client.socket.send(resetFrame(1));
  await([&] { return passed == 1; });
  EXPECT_EQ(written, 65'000U);
}

TEST_P(Http2, AResetOrALostConnectionStopsTheTokenAndFailsARead) {
  prepare();
  const auto wait = [this](const Request& request, Response&) {
    const std::stop_token stop = request.stopToken();
    ++entered;
    EXPECT_FALSE(gort::sleep(stop));
    char piece[9];
    EXPECT_EQ(request.read(piece).error(), std::errc::connection_reset);
    ++passed;
  };
  server().route("/wait", wait, {.stream = true});
  start();
  H2Client client(port());
  client.open("/wait"), client.open("/wait");
  await([&] { return entered == 2; });
  client.socket.send(resetFrame(1));
  await([&] { return passed == 1; });
  EXPECT_EQ(client.post("/echo", "on").body, "on");
  EXPECT_EQ(passed, 1);
  client.socket.close();
  await([&] { return passed == 2; });
}

TEST_P(Http2, AResetStreamCountsUntilItsHandlerHasEnded) {
  if (GetParam() == 0) GTEST_SKIP() << "256 threads";
  serve();
  H2Client client(port());
  for (int i = 0; i < 256; ++i) client.get("/gate");
  await([&] { return entered == 256; });
  for (int id = 1; id < 512; id += 2) client.socket.send(resetFrame(id));
  client.socket.send(resetFrame(client.get("/gate")));
  const int next = client.get("/gate");
  client.ping();
  EXPECT_EQ(entered, 256);
  gate.release(257);
  EXPECT_EQ(client.reply(next).body, "open");
  EXPECT_EQ(entered, 257);
}

TEST_P(Http2, AFaultEndsOnlyItsOwnStream) {
  prepare({.maxHeader = 1000, .maxBody = 10});
  server().route("/late", [this](const Request&, Response&) { pass(); }, {.timeout = 1ms});
  server().route("/cut", [](const Request&, Response& response) {
    response.write("a"), throw Error(400, "");
  });
  start();
  H2Client client(port());
  EXPECT_EQ(client.fetch("/nowhere").status(), 404);
  EXPECT_EQ(client.fetch("/echo", {{"a", std::string(1000, 'a')}}).status(), 431);
  EXPECT_EQ(client.fetch("/" + std::string(1000, 'a')).status(), 414);
  EXPECT_EQ(client.fetch("/%zz").status(), 400);
  EXPECT_EQ(client.fetch("/echo", {{"host", "other"}}).status(), 400);
  EXPECT_EQ(client.fetch("/echo", {{"expect", "more"}}).status(), 417);
  EXPECT_EQ(client.fetch("/echo", {{"a", "b\r\nc: d"}}).reset, NGHTTP2_PROTOCOL_ERROR);
  EXPECT_EQ(client.post("/echo", "abc", {{"content-length", "4"}}).reset, NGHTTP2_PROTOCOL_ERROR);
  EXPECT_EQ(client.post("/echo", "eleven long").status(), 413);
  EXPECT_EQ(client.fetch("/late").status(), 503);
  const auto& cut = client.fetch("/cut");
  EXPECT_EQ(cut.body, "a");
  EXPECT_EQ(cut.reset, NGHTTP2_INTERNAL_ERROR);
  EXPECT_EQ(client.post("/echo", "still here").body, "still here");
  EXPECT_TRUE(client.goAways.empty());
}

TEST_P(Http2, ABodyIsInvitedOrRefusedBeforeItIsSent) {
  serve({.maxBody = 10});
  H2Client client(port());
  auto& refused =
      client.reply(client.open("/echo", {{"expect", "100-continue"}, {"content-length", "11"}}));
  EXPECT_THAT(refused.statuses, ElementsAre(413));
  client.until([&] { return refused.reset.has_value(); });
  EXPECT_EQ(refused.reset, NGHTTP2_NO_ERROR);
  const int id = client.open("/echo", {{"expect", "100-continue"}});
  client.until([&] { return client.streams[id].status() == 100; });
  client.send(id, "go", true);
  EXPECT_THAT(client.reply(id).statuses, ElementsAre(100, 200));
}

TEST_P(Http2, AClientThatStopsSendingOrReadingLosesItsStream) {
  prepare({.ioTimeout = 50ms});
  server().route("/patient", duplex, {.stream = true, .mayPause = true});
  start();
  H2Client client(port());
  const int patient = client.open("/patient");
  EXPECT_EQ(client.reply(client.open("/echo")).status(), 408);
  client.streams[5].stalled = true;
  EXPECT_EQ(client.fetch("/bytes/100000").reset, NGHTTP2_INTERNAL_ERROR);
  client.send(patient, "late", true);
  EXPECT_EQ(client.reply(patient).body, "late");
}

TEST_P(Http2, AnIdleConnectionIsToldToGo) {
  serve({.idleTimeout = 20ms});
  H2Client client(port());
  client.until([&] { return client.goAways.size() == 2; });
  EXPECT_EQ(client.goAways[1].code, NGHTTP2_NO_ERROR);
  EXPECT_EQ(client.socket.rest(), "");
}

TEST_P(Http2, AReplyMayBeAcknowledgedInSmallPiecesAndLate) {
  serve();
  H2Client client(port());
  EXPECT_EQ(client.fetch("/bytes/8000000").body.size(), 8'000'000U);
  std::string frames;
  for (int i = 0; i < 25'000; ++i) frames += frame(NGHTTP2_WINDOW_UPDATE, 0, 0, bigEndian(300));
  client.socket.send(frames);
  EXPECT_EQ(client.post("/echo", "still here").body, "still here");
}

TEST_P(Http2, WindowsLeaveTheBudgetToBodies) {
  serve({.maxBodyMemory = 4 << 20});
  gate.release(16);
  H2Client client(port());
  std::vector<int> ids;
  for (int i = 0; i < 16; ++i) {
    const int id = ids.emplace_back(client.open("/count", {{"content-length", "2000000"}}));
    client.send(id, noise(100'000), false);
  }
  EXPECT_GT(client.streams[ids.front()].window, 500'000);
  EXPECT_EQ(H2Client(port()).post("/echo", noise(900'000)).status(), 200);
}

TEST_P(Http2, TrailersThatOutlastTheirStreamDoNotTimeOut) {
  prepare({.headerTimeout = 900ms});
  server().route("/early", [this](const Request&, Response&) { pass(); }, {.stream = true});
  server().route("/slow", [](const Request&, Response&) { gort::sleep(1s); });
  start();
  H2Client client(port());
  const int early = client.open("/early"), slow = client.open("/slow");
  const std::string trailers = headersFrame(early, {{"a", "b"}}, true);
  client.socket.send(frame(NGHTTP2_PING, 0, 0, "12345678") + trailers.substr(0, 11));
  client.until([&] { return client.pongs > 0; });
  gate.release();
  client.until([&] { return client.streams[early].reset.has_value(); });
  client.socket.send(trailers.substr(11));
  client.send(slow, "", true);
  EXPECT_EQ(client.reply(slow).status(), 200);
}

TEST_P(Http2, ATimeoutsReplyWaitsForRoom) {
  prepare();
  const auto late = [this](const Request& request, Response&) {
    gort::sleep(request.stopToken());
    ++passed;
  };
  server().route("/late", late, {.timeout = 1ms});
  start();
  H2Client client(port());
  client.socket.send(frame(NGHTTP2_SETTINGS, 0, 0,
                           bigEndian(NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 2) + bigEndian(0)));
  const int id = client.get("/late");
  client.until([&] { return client.streams[id].status() == 503 || client.streams[id].reset; });
  client.ping();
  client.socket.send(frame(NGHTTP2_WINDOW_UPDATE, 0, id, bigEndian(1000)));
  EXPECT_THAT(client.reply(id).body, HasSubstr("timed out"));
}

TEST_P(Http2, InterimRepliesWaitForAClientThatDoesNotRead) {
  prepare({.ioTimeout = 50ms});
  server().route("/hints", [this](const Request&, Response& response) {
    response.header("Link", std::string(10'000, 'x'));
    for (const auto& gone = response.watchClient(); entered < 100'000 && !gone; ++entered)
      response.inform(103);
    ++passed;
  });
  start();
  H2Client client(port());
  client.get("/hints");
  await([&] { return passed == 1; });
  EXPECT_LT(entered, 5'000) << "more than the kernel's buffers hold";
}

TEST_P(Http2, ManyStreamsAtOnceEachGetTheirOwnBytes) {
  serve();
  H2Client client(port());
  for (int round = 0; round < 4; ++round) {
    std::map<int, std::size_t> sizes;
    for (std::size_t i = 0; i < 30; ++i) {
      const std::size_t size = i * i * i * 3 + round;
      const int id = i % 3 == 0 ? client.get("/bytes/" + std::to_string(size))
                                : client.open(i % 3 == 1 ? "/echo" : "/duplex");
      sizes[id] = size;
      if (i % 3 != 0) client.send(id, noise(size), true);
      if (i % 7 == 6) client.socket.send(resetFrame(id)), sizes.erase(id);
    }
    for (const auto& [id, size] : sizes) EXPECT_TRUE(client.reply(id).body == noise(size)) << size;
  }
}

}  // namespace
}  // namespace gort::http::test
