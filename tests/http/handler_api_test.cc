// The contracts of gort/http.h, as a handler meets them.
#include <gmock/gmock.h>
#include <gort/local.h>
#include <sys/mman.h>
#include <unistd.h>

#include <regex>
#include <sstream>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class HandlerApi : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, HandlerApi, testing::Values(0, 1, 2, 8, kOverTls), procsName);

Handler says(std::string text) {
  return [text = std::move(text)](const Request&, Response& response) { response.send(text); };
}

std::string request(const std::string& method, const std::string& target) {
  return method + ' ' + target + " HTTP/1.1\r\nHost: h\r\n\r\n";
}

TEST_P(HandlerApi, AHandlerHasTheStackOfAThread) {
  make().route("/match", [](const Request& request, Response& response) {
    const std::string_view body = request.body();
    const bool matches = std::regex_match(body.begin(), body.end(), std::regex("(a|b)*"));
    gort::sleep(1ms);
    response.send(matches ? "yes" : "no");
  });
  start();
  Client client(port());
  EXPECT_EQ(client.send(post("/match", std::string(2000, 'a'))).reply().body, "yes");
  EXPECT_EQ(client.send(post("/match", std::string(2000, 'a') + 'c')).reply().body, "no");
}

TEST_P(HandlerApi, ALocalEndsWithItsRequest) {
  static const Local<std::string> kSeen;
  make().route("/seen/", [](const Request& request, Response& response) {
    *kSeen += request.path();
    gort::sleep(100us);
    response.send(*kSeen);
  });
  start();
  Client client(port());
  client.send(get("/seen/a") + get("/seen/b"));
  EXPECT_EQ(client.reply().body, "/seen/a");
  EXPECT_EQ(client.reply().body, "/seen/b");
}

TEST_P(HandlerApi, RoutesByLongestPathThenMethod) {
  make().route("/a/", says("tree"));
  server().route("/a/b", says("any"));
  server().route("GET /a/b", says("the get"));
  server().route("GET /a/c/", says("get"));
  server().route("PUT /a/c/", says("put"));
  start();
  Client client(port());
  EXPECT_EQ(client.get("/a/bb").body, "tree");
  EXPECT_EQ(client.get("/a/%62?x").body, "the get");
  EXPECT_EQ(client.get("http://elsewhere/a/b").body, "the get");
  EXPECT_EQ(client.send(request("HEAD", "/a/b")).replyHead().header("Content-Length"), "7");
  EXPECT_EQ(client.send(request("PUT", "/a/b")).reply().body, "any");
  EXPECT_EQ(client.send(request("PUT", "/a/c/d")).reply().body, "put");
  const Reply refused = client.send(request("POST", "/a/c/d")).reply();
  EXPECT_EQ(refused.status, 405);
  EXPECT_EQ(refused.header("Allow"), "GET, HEAD, PUT");
  EXPECT_EQ(client.get("/a/c/longer/than/any/route/").body, "get");
  EXPECT_EQ(client.get("/a/b/").body, "tree");
  EXPECT_EQ(client.get("/echoes").status, 404);
  EXPECT_EQ(client.get("/a").status, 404);
  EXPECT_EQ(client.send(request("OPTIONS", "*")).reply().status, 200);
  EXPECT_THROW(server().route("/late", says("")), std::logic_error);
}

TEST(ServerSetUp, RejectsBadPatternsAndOptions) {
  Server server;
  server.route("GET /a", says(""));
  for (const char* pattern : {"", "a", "*", "GET", "GET a", "GET  /a", " /a", "GET /a"}) {
    EXPECT_THROW(server.route(pattern, says("")), std::invalid_argument) << pattern;
  }
  EXPECT_THROW(server.route("/b", nullptr), std::invalid_argument);
  EXPECT_THROW(Server({.maxConnections = 0}), std::invalid_argument);
  EXPECT_THROW(Server({.ioTimeout = -1s}), std::invalid_argument);
}

TEST_P(HandlerApi, TakesTheLargestValuesAsNoLimit) {
  constexpr auto kNever = std::chrono::nanoseconds::max();
  make({SIZE_MAX, SIZE_MAX, SIZE_MAX, kNever, kNever, kNever});
  start();
  const std::string body = noise(1 << 20);
  EXPECT_TRUE(Client(port()).send(post("/echo", body)).reply().body == body);
}

TEST_P(HandlerApi, ShowsParametersHeadersAndPeer) {
  make().route("/", [](const Request& in, Response& out) {
    out.send(in.param("a b").value_or("none") + '|' + std::string(in.header("x-y").value_or("-")) +
             '|' + in.peer().host());
  });
  start();
  Client client(port());
  EXPECT_EQ(client.send(get("/?%=1&a+b=1%2B+%26=&a+b=2", "X-Y: p\r\nx-y: q\r\n")).reply().body,
            "1+ &=|p|127.0.0.1");
  EXPECT_EQ(client.get("/?a%20b").body, "|-|127.0.0.1");
  EXPECT_EQ(client.get("/?a=b").body, "none|-|127.0.0.1");
  EXPECT_EQ(client.get("/?a+b=%4").status, 400);
}

TEST_P(HandlerApi, TakesTheHostFromAWholeUrlBeforeTheHeader) {
  make().route("/", [](const Request& in, Response& out) {
    out.send(std::string(in.version()) + ' ' + std::string(in.host()));
  });
  start();
  Client client(port());
  EXPECT_EQ(client.get("/http://a/").body, "HTTP/1.1 test");
  EXPECT_EQ(client.get("http://a.b:81?q").body, "HTTP/1.1 a.b:81");
  EXPECT_EQ(client.send("GET / HTTP/1.0\r\n\r\n").reply().body, "HTTP/1.0 ");
}

TEST_P(HandlerApi, SleepsUntilItsTimeOrUntilTheClientGoes) {
  make().route("/",
               [](const Request& in, Response& out) {
                 if (in.param("stream")) out.write("part");
                 const bool slept =
                     out.sleep(std::chrono::milliseconds(std::stoi(*in.param("ms"))));
                 out.write(slept ? "slept" : "woken");
               },
               {.quick = true});
  start();
  Client halfClosed(port());
  halfClosed.send(get("/?ms=20") + get("/?ms=20&stream")).finishSending();
  EXPECT_EQ(halfClosed.reply().body, "slept");
  EXPECT_EQ(halfClosed.reply().body, "partslept");

  EXPECT_EQ(Client(port()).send(post("/echo", "first") + get("/?ms=600000")).reply().body, "first");
  Client streamed(port());
  EXPECT_EQ(streamed.send(get("/?ms=600000&stream")).replyHead().status, 200);
  EXPECT_EQ(streamed.read(9), "4\r\npart\r\n");
  streamed.close();
  await([&] { return server().stats().openConnections == 0; });
}

TEST_P(HandlerApi, DescribesEachReplyForAnAccessLog) {
  const auto lines = std::make_shared<Chan<std::string>>(16);
  const auto onAccess = [lines](const Access& access) {
    std::ostringstream line;
    line << access.method << ' ' << access.target << ' ' << access.version << ' '
         << access.headers.size() << ' ' << access.status << ' ' << access.bytesReceived << ' '
         << access.bytesSent << (access.cut ? " cut" : "");
    lines->send(line.str());
  };
  make({.maxBody = 4, .onAccess = onAccess}).route("/cut", [](const Request&, Response& out) {
    out.contentLength(9).write("part");
  });
  server().route("/big", says(std::string(32 << 20, 'a')));
  start();
  Client client(port());
  client.send(post("/echo?a", "abc") + request("HEAD", "/big") + post("/echo", "large"));
  EXPECT_EQ(lines->recv(), "POST /echo?a HTTP/1.1 2 200 3 3");
  EXPECT_EQ(lines->recv(), "HEAD /big HTTP/1.1 1 200 0 0");
  EXPECT_THAT(*lines->recv(), testing::StartsWith("POST /echo  0 413 0 "));
  Client(port()).send(get("/cut")).rest();
  EXPECT_EQ(lines->recv(), "GET /cut HTTP/1.1 1 200 0 4 cut");
  Client(port()).send(get("/big")).read(100'000);
  const std::string lost = *lines->recv();
  EXPECT_THAT(lost, testing::EndsWith(" cut"));
  EXPECT_THAT(std::stoi(lost.substr(lost.find(" 200 0 ") + 7)),
              testing::AllOf(testing::Gt(50'000), testing::Lt(32 << 20)));
}

TEST_P(HandlerApi, SendsNoBodyFor204And304) {
  make().route("/", [](const Request& in, Response& out) {
    out.status(std::stoi(*in.param("status")));
    in.param("stream") ? static_cast<void>(out.write("body")) : out.send("body");
  });
  start();
  Client client(port());
  for (const char* query : {"status=204", "status=304", "status=204&stream"}) {
    const Reply reply = client.send(get(std::string("/?") + query)).replyHead();
    EXPECT_EQ(reply.header("Content-Length"), std::nullopt);
    EXPECT_EQ(reply.header("Transfer-Encoding"), std::nullopt);
  }
  EXPECT_EQ(client.send(request("HEAD", "/?status=200&stream")).replyHead().status, 200);
  EXPECT_EQ(client.get("/?status=599").body, "body");
}

TEST_P(HandlerApi, StreamsEachPartAtOnceAndNeverChunksHttp10) {
  const auto gate = std::make_shared<Semaphore>(0);
  make().route("/", [gate](const Request&, Response& out) {
    out.write("first");
    out.write("");
    gate->acquire(30s).value();
    out.write(noise(100'000));
  });
  start();
  Client client(port());
  EXPECT_EQ(client.send(get("/")).replyHead().header("Transfer-Encoding"), "chunked");
  EXPECT_EQ(client.read(10), "5\r\nfirst\r\n");
  gate->release(2);
  const std::string tail = "186a0\r\n" + noise(100'000) + "\r\n0\r\n\r\n";
  EXPECT_TRUE(client.read(tail.size()) == tail);

  const Reply old = client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").reply();
  EXPECT_EQ(old.header("Connection"), "close");
  EXPECT_TRUE(old.body == "first" + noise(100'000));
}

TEST_P(HandlerApi, EndsAnEndlessStreamWhenTheClientGoes) {
  make().route("/", [](const Request&, Response& out) {
    while (out.write("more")) yield();
  });
  start();
  EXPECT_EQ(Client(port()).send(get("/")).replyHead().status, 200);
  await([&] { return server().stats().openConnections == 0; });
}

TEST_P(HandlerApi, TurnsExceptionsIntoRepliesAndGoesOn) {
  make().route("/error", [](const Request&, Response& out) {
    out.header("ETag", "1");
    throw Error(418, "a\r\nteapot");
  });
  server().route(
      "/bug/", [](const Request&, Response&) { throw std::runtime_error("secret\n\x1B\xC2\x9B"); });
  server().route("/late", [](const Request&, Response& out) {
    out.write("part");
    throw Error(400, "too late");
  });
  start();
  Client client(port());
  const Reply error = client.get("/error");
  EXPECT_EQ(error.status, 418);
  EXPECT_EQ(error.body, "a\\x0D\\x0Ateapot\n");
  EXPECT_EQ(error.header("ETag"), std::nullopt);
  EXPECT_THAT(problems(), IsEmpty());

  const Reply bug = client.get("/bug/7");
  EXPECT_EQ(bug.status, 500);
  EXPECT_THAT(bug.body, Not(HasSubstr("secret")));
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("GET /bug/ threw: secret\\x0A\\x1B\\xC2\\x9B")));

  EXPECT_EQ(client.send(get("/late")).replyHead().status, 200);
  EXPECT_EQ(client.rest(), "4\r\npart\r\n");
}

TEST_P(HandlerApi, RejectsHeadersThatWouldBreakTheReply) {
  make().route("/", [](const Request& in, Response& out) {
    out.header(*in.param("name"), *in.param("value"));
  });
  start();
  Client client(port());
  for (const char* query : {"name=A&value=b%0D%0AC:d", "name=A&value=%00", "name=A:&value=b",
                            "name=&value=b", "name=content-length&value=1"}) {
    EXPECT_EQ(client.get(std::string("/?") + query).status, 500) << query;
  }
  const std::string large(40'000, 'v');
  EXPECT_EQ(client.get("/?name=A&value=" + large).header("A"), large);
}

TEST_P(HandlerApi, ReportsASecondSendAndKeepsTheFirst) {
  make().route("/", [](const Request&, Response& out) {
    out.send("one");
    out.send("two");
  });
  start();
  Client client(port());
  EXPECT_EQ(client.get("/").body, "one");
  EXPECT_EQ(client.send(post("/echo", "next")).reply().body, "next");
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("already begun")));
}

TEST_P(HandlerApi, SendsPartOfAFileAndClosesIfItEndsEarly) {
  const std::string content = noise(5 << 20);
  const int file = ::memfd_create("content", 0);
  ASSERT_EQ(::write(file, content.data(), content.size()), std::ssize(content));
  make().route("/", [file](const Request& in, Response& out) {
    out.sendFile(file, 3, std::stoull(*in.param("count")));
  });
  start();
  Client client(port());
  EXPECT_EQ(client.get("/?count=0").body, "");
  EXPECT_TRUE(client.get("/?count=5000000").body == content.substr(3, 5'000'000));
  EXPECT_EQ(client.send(get("/?count=6000000")).replyHead().status, 200);
  EXPECT_TRUE(client.rest() == content.substr(3));
  client.close();

  ASSERT_EQ(::ftruncate(file, 100), 0);
  Client small(port());
  EXPECT_EQ(small.get("/?count=97").body, content.substr(3, 97));
  EXPECT_EQ(small.segmentsReceived(), 1U);
  EXPECT_EQ(small.send(get("/?count=98")).replyHead().status, 200);
  EXPECT_EQ(small.rest(), content.substr(3, 97));
  small.close();
  server().shutdown();
  join();  // TSan cannot tell from the replies that the server is done with the file
  ::close(file);
}

class Watch : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, Watch, testing::Values(1, 2, 8, kOverTls), procsName);

TEST_P(Watch, ACallFreeLoopSeesItsClientGo) {
  const auto started = std::make_shared<Semaphore>(0);
  make().route("/", [started](const Request&, Response& out) {
    const std::atomic<bool>& gone = out.watchClient();
    started->release();
    pure([&] {
      while (!gone.load()) {
      }
    });
  });
  start();
  Client client(port());
  client.send(get("/"));
  ASSERT_TRUE(started->acquire(30s));
  EXPECT_EQ(server().stats().openConnections, 1U);
  client.close();
  await([&] { return server().stats().openConnections == 0; });
}

TEST_P(Watch, AHalfClosedClientGetsItsWholeReply) {
  const auto gate = std::make_shared<Semaphore>(0);
  make().route("/", [gate](const Request&, Response& out) {
    const std::atomic<bool>& gone = out.watchClient();
    gate->acquire(30s).value();
    out.status(201).send(gone ? "gone" : "here");
  });
  start();
  Client client(port());
  client.send(get("/") + get("/")).finishSending();
  for (int i = 0; i < 2; ++i) {
    await([&] { return client.readable(); });  // the byte that was sent early
    gate->release();
    const Reply reply = client.reply();
    EXPECT_EQ(reply.status, 201);
    EXPECT_EQ(reply.body, "here");
  }
  EXPECT_EQ(client.rest(), "");
}

}  // namespace
}  // namespace gort::http::test
