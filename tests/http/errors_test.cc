// Error replies, timeouts and the stop token.
#include <gmock/gmock.h>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Errors : public ServerTest {
 protected:
  void shapeErrors() {
    server().use([](const Request& request, Response& response, const Handler& next) {
      next(request, response.header("X-Id", "7"));
    });
    server().onError([](const Request& request, Response& response, const Error& error) {
      if (request.param("hook") == "throws") throw std::runtime_error("broken hook");
      if (!request.param("hook"))
        response.send("<" + std::to_string(error.status()) + ' ' + error.what() + '>');
    });
  }

  std::atomic<int> step{0};
};
INSTANTIATE_TEST_SUITE_P(At, Errors, testing::Values(0, 1, 2, 8, kOverTls), procsName);

TEST_P(Errors, KeepTheHeadersThatDescribeNoBody) {
  make().route("/e", [](const Request& request, Response& response) {
    response.header("ETag", "\"1\"")
        .header("WWW-Authenticate", "Basic")
        .header("content-encoding", "gzip")
        .header("Cache-Control", "max-age=9")
        .header("Retry-After", "5")
        .contentLength(99)
        .trailer("A", "1");
    if (request.param("crash")) throw std::runtime_error("secret");
    throw Error(503, "later");
  });
  server().use([](const Request& request, Response& response, const Handler& next) {
    next(request, response.header("X-Id", "7"));
  });
  start();
  Client client(port());
  const Reply thrown = client.get("/e");
  EXPECT_THAT(thrown.head, HasSubstr("Content-Length: 6\r\nX-Id: 7\r\nWWW-Authenticate: "
                                     "Basic\r\nRetry-After: 5\r\nContent-Type: text/plain"));
  const Reply crashed = client.get("/e?crash");
  EXPECT_THAT(crashed.head, HasSubstr("X-Id: 7\r\nContent-Type: text/plain"));
  EXPECT_THAT(crashed.body, testing::Not(HasSubstr("secret")));
}

TEST_P(Errors, OneHookShapesEveryOne) {
  make({.maxBody = 2}).route("GET /e", [](const Request&, Response&) {
    throw Error(409, "taken");
  });
  server().route("/crash", [](const Request&, Response&) { throw std::runtime_error("secret"); });
  shapeErrors();
  start();
  const auto bodyFor = [this](const std::string& request) {
    return Client(port()).send(request).reply().body;
  };
  EXPECT_EQ(bodyFor(get("/e")), "<409 taken>");
  EXPECT_EQ(bodyFor(get("/none")), "<404 no route has this path>");
  EXPECT_EQ(bodyFor(post("/e", "")), "<405 this path takes only GET, HEAD>");
  EXPECT_EQ(bodyFor(post("/echo", "abc")), "<413 the body is over the limit of 2 bytes>");
  EXPECT_EQ(bodyFor(get("/crash")), "<500 the handler failed; the server's log has the cause>");
  EXPECT_EQ(bodyFor("GET / HTTP/1.1\r\n\r\n"), "<400 the Host header is missing>");
  EXPECT_EQ(bodyFor(get("/e?hook=silent")), "taken\n");
  EXPECT_EQ(bodyFor(get("/e?hook=throws")), "taken\n");
  EXPECT_THAT(problems(), testing::Contains("the error hook threw: broken hook"));
}

TEST_P(Errors, ATimeoutIsAnsweredWhileTheHandlerComputes) {
  std::atomic<int> logged = 0;
  std::atomic<bool> beganInTime = false;
  make({.onAccess =
            [&](const Access& access) {
              logged = access.pattern == "/hog/{n}" ? access.status : -1;
            },
        .requestTimeout = 20ms})
      .route("/hog/{n}", [&](const Request& request, Response& response) {
        response.header("X-Own", "1");
        beganInTime = !request.stopToken().stop_requested();
        while (step == 0) {
        }
        EXPECT_TRUE(request.stopToken().stop_requested());
        EXPECT_FALSE(response.write("too late"));
      });
  shapeErrors();
  start();
  Client client(port());
  const Reply reply = client.send(get("/hog/1") + get("/echo")).reply();
  EXPECT_EQ(reply.body, "<503 the request has timed out>");
  EXPECT_EQ(reply.header("X-Own"), std::nullopt);
  EXPECT_EQ(client.rest(), "");
  step = 1;
  await([&] { return logged != 0; });
  EXPECT_EQ(logged, 503);
  EXPECT_TRUE(reply.header("X-Id") == "7" || !beganInTime);
  EXPECT_EQ(server().stats().replies[5] + server().stats().replies[2], 1U);
  server().shutdown();
  client.close();
  join();
}

TEST_P(Errors, ATimeoutEndsEveryWaitAndCutsAStream) {
  const RouteOptions soon{.stream = true, .timeout = 30ms};
  make({.requestTimeout = 1ns});
  server().route(
      "/select",
      [](const Request& request, Response& response) {
        select(onRecv(Chan<int>()), onDeadline(request.stopToken()));
        response.send("late");
      },
      soon);
  server().route(
      "/sleep", [](const Request&, Response& response) { EXPECT_FALSE(response.sleep(1h)); }, soon);
  server().route(
      "/read",
      [](const Request& request, Response&) {
        char byte[1];
        request.read(byte).value();
      },
      soon);
  server().route("/whole", [](const Request&, Response&) { ADD_FAILURE(); }, {.timeout = 30ms});
  server().route("/stream",
                 [](const Request& request, Response& response) {
                   if (!response.write("a")) return;
                   EXPECT_FALSE(gort::sleep(request.stopToken()));
                 },
                 {.timeout = 300ms});
  server().route("/none", [](const Request&, Response&) { gort::sleep(2ms); },
                 {.timeout = Duration::max()});
  start();
  for (const char* target : {"/select", "/sleep"})
    EXPECT_EQ(Client(port()).get(target).status, 503) << target;
  for (const std::string target : {"/read", "/whole"}) {
    EXPECT_EQ(Client(port())
                  .send("PUT " + target + " HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n\r\n")
                  .reply()
                  .status,
              503);
  }
  EXPECT_THAT(Client(port()).send(get("/stream")).rest(),
              testing::AnyOf(testing::EndsWith("\r\n\r\n1\r\na\r\n"), HasSubstr(" 503 ")));
  EXPECT_EQ(Client(port()).get("/none").status, 200);
  EXPECT_THAT(problems(), testing::IsEmpty());
}

TEST_P(Errors, AResetAfterTheTimeoutIsNotTheHandlersFailure) {
  make();
  Semaphore entered(0), wasReset(0);
  const auto late = [&](const Request& request, Response&) {
    entered.release();
    wasReset.acquire();
    (void)request.body();
  };
  server().route("/late", late, {.stream = true, .timeout = 20ms});
  start();
  Client client(port());
  client.send("PUT /late HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n\r\n");
  entered.acquire();
  client.awaitServersEnd();
  client.close();  // with the 503 unread
  wasReset.release();
  server().shutdown();
  join();
  EXPECT_THAT(problems(), testing::IsEmpty());
}

TEST_P(Errors, ATimeoutEndsAWriteThatWaitsAndAReadThatNeedNot) {
  make({.requestTimeout = 100ms}).route("/large", [this](const Request&, Response& response) {
    response.send(std::string(32 << 20, 'x'));
    ++step;
  });
  server().route("/read",
                 [this](const Request& request, Response&) {
                   (void)gort::sleep(request.stopToken());
                   char byte[1];
                   EXPECT_EQ(request.read(byte).error(), std::errc::operation_canceled);
                   ++step;
                 },
                 {.stream = true});
  start();
  Client deaf(port());
  deaf.send(get("/large"));
  EXPECT_EQ(Client(port()).send(post("/read", "here")).reply().status, 503);
  await([this] { return step == 2; });
}

TEST_P(Errors, ATimeoutMayPassInsideTheHook) {
  make().route("/e", [](const Request&, Response&) { throw Error(502, "no"); }, {.timeout = 20ms});
  server().use([](const Request& request, Response& response, const Handler& next) {
    next(request, response.header("Cache-Control", "no-cache").header("X-Id", "7"));
  });
  server().onError([](const Request& request, Response& response, const Error& error) {
    response.header("X-Hook", std::to_string(error.status()));
    if (error.status() == 502) (void)gort::sleep(request.stopToken());
  });
  start();
  const Reply reply = Client(port()).get("/e");
  EXPECT_EQ(reply.header("X-Hook"), "503");
  EXPECT_EQ(reply.header("Cache-Control"), std::nullopt);
}

TEST_P(Errors, TheTokenDoesNotHoldUpAnUpgradedStream) {
  make().route("/up", [](const Request& request, Response& response) {
    Stream stream = response.upgrade("x");
    const std::stop_token stop = request.stopToken();
    gort::sleep(2ms);
    for (char byte[1]; stream.read(byte, stop).value() > 0;) stream.write({byte, 1}).value();
  });
  start();
  Client client(port());
  EXPECT_EQ(client.send(get("/up", "Connection: Upgrade\r\nUpgrade: x\r\n")).replyHead().status,
            101);
  for (const char* byte : {"a", "b"}) EXPECT_EQ(client.send(byte).read(1), byte);
  EXPECT_EQ(client.finishSending().rest(), "");
}

TEST_P(Errors, AReplyThatRacesTheTimeoutIsOneOrTheOther) {
  make().route("/race",
               [](const Request& request, Response& response) {
                 gort::sleep(std::stoi(*request.param("us")) * 1us);
                 response.header("X-Own", "1").send("in time");
               },
               {.timeout = 500us});
  start();
  for (int us = 300; us < 700; us += 8) {
    Client client(port());
    const Reply reply =
        client.send(get("/race?us=" + std::to_string(us), "Connection: close\r\n")).reply();
    EXPECT_EQ(reply.body, reply.status == 200 ? "in time" : "the request has timed out\n");
    EXPECT_EQ(client.rest(), "");
  }
}

TEST_P(Errors, TheTokenAndTheFlagTellOfALostClient) {
  make().route("/token",
               [this](const Request& request, Response& response) {
                 const std::stop_token stop = request.stopToken();
                 if (request.param("write")) response.write("a");
                 for (char byte[1]; request.read(byte).value() > 0;) {
                 }
                 for (++step; !stop.stop_requested();) {
                 }
                 ++step;
               },
               {.stream = true});
  server().route("/flag", [this](const Request&, Response& response) {
    const std::atomic<bool>& lost = response.watchClient();
    for (++step; !lost;) {
    }
    ++step;
  });
  start();
  for (const char* target : {"/token", "/token?write", "/flag"}) {
    step = 0;
    Client client(port());
    const std::string request = post(target, "ab");
    client.deliver(request.substr(0, request.size() - 1)).send("b");
    await([this] { return step == 1; });
    client.close();
    await([this] { return step == 2; });
  }
}

TEST_P(Errors, TheTokenStopsWithItsRequestAndNoSooner) {
  std::stop_token last;
  make().route("/token", [&](const Request& request, Response& response) {
    EXPECT_EQ(last.stop_requested(), last.stop_possible());
    last = request.stopToken();
    EXPECT_TRUE(response.sleep(5ms));
    response.send(last.stop_requested() ? "stopped" : "going");
  });
  start();
  Client client(port());
  client.send(get("/token") + get("/token")).finishSending();
  for (int i = 0; i < 2; ++i) EXPECT_EQ(client.reply().body, "going");
  EXPECT_EQ(client.rest(), "");
  server().shutdown();
  join();
  EXPECT_TRUE(last.stop_requested());
}

}  // namespace
}  // namespace gort::http::test
