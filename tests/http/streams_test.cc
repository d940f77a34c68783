// Bodies that are read piece by piece, or not at all.
#include <gmock/gmock.h>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string headOf(const std::string& target, const std::string& lines) {
  return "POST " + target + " HTTP/1.1\r\nHost: test\r\n" + lines + "\r\n\r\n";
}
std::string sized(std::size_t size) { return "Content-Length: " + std::to_string(size); }
const std::string kInChunks = "Transfer-Encoding: chunked";
const std::string kExpecting = "Expect: 100-continue\r\n";

class Streams : public ServerTest {
 protected:
  void startWithRoutes(ServerOptions options = {}) {
    make(std::move(options));
    server().route("/read", readAll, {.stream = true, .maxBody = 1 << 30});
    server().route("/tiny", readAll, {.stream = true, .maxBody = 4});
    server().route("/duplex", duplex, {.stream = true, .maxBody = 1 << 30});
    server().route("/ignore", [](const Request&, Response& response) { response.send("ignored"); },
                   {.stream = true});
    server().route(
        "/whole", [](const Request& request, Response& response) { response.send(request.body()); },
        {.maxBody = 4});
    server().route("GET /get", [](const Request&, Response&) {});
    server().use("/private",
                 [](const Request&, Response&, const Handler&) { throw Error(401, "no"); });
    start();
  }

  /// Replies with what it has read, and how that ended.
  static void readAll(const Request& request, Response& response) {
    const std::string_view path = request.path(), host = *request.header("Host");
    std::string text;
    for (char piece[3000];;) {
      const auto size = request.read(piece);
      if (!size) text += '|' + size.error().message();
      if (!size || *size == 0) break;
      text.append(piece, *size);
    }
    for (const auto& [name, value] : request.trailers())
      text.append("|").append(name).append("=").append(value);
    EXPECT_TRUE(path == "/read" || path == "/tiny");
    EXPECT_EQ(host, "test");
    response.send(text);
  }

  static void duplex(const Request& request, Response& response) {
    char piece[20'000];
    while (const std::size_t size = request.read(piece).value()) response.write({piece, size});
    response.trailer("X-End", request.trailer("x-end").value_or("none"));
  }
};
INSTANTIATE_TEST_SUITE_P(At, Streams, testing::Values(0, 1, 2, 8, kOverTls), procsName);

TEST_P(Streams, ABodyAndTheNextRequestMayBeCutAtEveryByte) {
  startWithRoutes();
  const std::string input = headOf("/read", kInChunks) +
                            "2;a=b\r\nab\r\n3\r\ncde\r\n0\r\nA: 1 \r\nB:\r\n\r\n" +
                            headOf("/read", sized(3)) + "xyz" + headOf("/ignore", sized(5)) +
                            "GET /" + post("/echo", "last");
  Client client(port());
  for (std::size_t cut = 1; cut < input.size() && !HasFailure(); ++cut) {
    client.deliver(input.substr(0, cut)).send(input.substr(cut));
    for (const char* body : {"abcde|A=1|B=", "xyz", "ignored", "last"})
      EXPECT_EQ(client.reply().body, body) << cut;
  }
}

TEST_P(Streams, ABodyThatEndsAtAnyByteIsAnErrorAndNoCleanEnd) {
  startWithRoutes();
  for (const auto& [lines, body] :
       {std::pair(kInChunks, std::string("1\r\na\r\n0\r\nA: 1\r\n\r\n")),
        std::pair(sized(3), std::string("abc"))}) {
    for (std::size_t size = 0; size < body.size(); ++size) {
      Client client(port());
      const Reply reply =
          client.send(headOf("/read", lines) + body.substr(0, size)).finishSending().reply();
      EXPECT_THAT(reply.body, testing::EndsWith("|Bad message")) << size;
      EXPECT_EQ(reply.header("Connection"), "close");
    }
  }
}

TEST_P(Streams, AFaultComesAfterTheBytesBeforeIt) {
  startWithRoutes();
  EXPECT_EQ(Client(port()).send(headOf("/read", kInChunks) + "2\r\nab\r\nzz\r\n").reply().body,
            "ab|Bad message");
  EXPECT_EQ(Client(port()).send(headOf("/tiny", kInChunks) + "3\r\nabc\r\n2\r\n").reply().body,
            "abc|Message too long");
  // A handler that passes it on gets the cause sent, or its stream cut.
  const Reply early = Client(port()).send(headOf("/duplex", kInChunks) + "zz\r\n").reply();
  EXPECT_EQ(early.status, 400);
  EXPECT_THAT(early.body, HasSubstr("malformed chunked body"));
  EXPECT_THAT(Client(port()).send(headOf("/duplex", kInChunks) + "2\r\nab\r\nzz\r\n").rest(),
              testing::EndsWith("\r\n2\r\nab\r\n"));
  for (const std::string& problem : problems())
    EXPECT_THAT(problem, testing::StartsWith("refused"));
}

TEST_P(Streams, EachPieceComesBackBeforeTheNextIsSent) {
  startWithRoutes();
  Client client(port());
  EXPECT_EQ(client.send(headOf("/duplex", kExpecting + kInChunks)).replyHead().status, 100);
  EXPECT_EQ(client.send("1\r\na\r\n").replyHead().status, 200);
  EXPECT_EQ(client.read(6), "1\r\na\r\n");
  EXPECT_EQ(client.send("1\r\nb\r\n").read(6), "1\r\nb\r\n");
  EXPECT_EQ(client.send("0\r\nX-End: yes\r\n\r\n").read(17), "0\r\nX-End: yes\r\n\r\n");
  EXPECT_EQ(client.send(post("/echo", "next")).reply().body, "next");
}

TEST_P(Streams, ALargeBodyTakesNothingFromTheBudget) {
  startWithRoutes({.maxBody = 100, .maxBodyMemory = 0});
  const std::string body = noise(3 << 20);
  EXPECT_TRUE(Client(port()).send(post("/read", body)).reply().body == body);
  EXPECT_TRUE(Client(port())
                  .send(headOf("/read", kInChunks) + "300000\r\n" + body + "\r\n0\r\n\r\n")
                  .reply()
                  .body == body);
}

TEST_P(Streams, RefusalsComeInPlaceOfTheInvitation) {
  startWithRoutes();
  for (const auto& [target, status] : {std::pair("/none", 404),
                                       {"/get", 405},
                                       {"/whole", 413},
                                       {"/tiny", 413},
                                       {"/private/x", 401}}) {
    Client client(port());
    const Reply reply = client.send(headOf(target, kExpecting + sized(5))).reply();
    EXPECT_EQ(reply.status, status);
    EXPECT_EQ(reply.header("Connection"), "close");
    EXPECT_EQ(client.send(get("/get")).rest(), "");
  }
}

TEST_P(Streams, AClientThatSendsAllBeforeItReadsGetsTheRefusal) {
  startWithRoutes();
  const Reply reply = Client(port()).send(post("/private", std::string(16 << 20, 'x'))).reply();
  EXPECT_EQ(reply.status, 401);
  EXPECT_EQ(reply.header("Connection"), "close");
}

TEST_P(Streams, AnUnreadBodyIsNeverTakenForARequest) {
  startWithRoutes();
  const std::string smuggled = post("/echo", "smuggled");
  for (const char* target : {"/none", "/ignore", "/private"}) {
    Client client(port());
    EXPECT_EQ(
        client.send(headOf(target, sized(smuggled.size() + 200'000))).reply().header("Connection"),
        std::nullopt);
    EXPECT_EQ(
        client.send(smuggled + std::string(200'000, '\n') + post("/echo", "own")).reply().body,
        "own");
    EXPECT_EQ(client.send(headOf(target, kInChunks)).reply().header("Connection"), "close");
    EXPECT_EQ(client.send(smuggled).rest(), "");
  }
}

TEST_P(Streams, ASlowHandlerIsNoSlowClient) {
  make({.ioTimeout = 200ms})
      .route("/slow",
             [](const Request& request, Response& response) {
               char byte[1];
               EXPECT_EQ(request.read(byte, 1ms).error(), std::errc::timed_out);
               EXPECT_THROW(request.body(), std::logic_error);
               gort::sleep(250ms);
               response.write("go");
               EXPECT_EQ(request.read(byte).value(), 1U);
               EXPECT_EQ(request.read(byte).error(), std::errc::timed_out);
             },
             {.stream = true});
  start();
  Client client(port());
  EXPECT_EQ(client.send(headOf("/slow", sized(2))).replyHead().status, 200);
  EXPECT_EQ(client.send("a").rest(), "2\r\ngo\r\n");
  EXPECT_THAT(problems(), testing::ElementsAre(HasSubstr("408")));
}

TEST_P(Streams, OneGoroutineMayReadWhileAnotherWrites) {
  constexpr std::size_t kSize = 12 << 20;  // more than the kernel queues, either way
  make().route("/both",
               [](const Request& request, Response& response) {
                 std::size_t read = 0;
                 std::jthread reader([&] {
                   for (char piece[50'000]; const std::size_t size = request.read(piece).value();)
                     read += size;
                 });
                 response.write(std::string(kSize, 'r'));
                 blocking([&] { reader.join(); });
                 response.write(std::to_string(read));
               },
               {.stream = true, .timeout = 1h});
  start();
  Client client(port());
  EXPECT_EQ(client.send(headOf("/both", kExpecting + sized(kSize))).replyHead().status, 100);
  EXPECT_TRUE(client.send(std::string(kSize, 'q')).reply().body ==
              std::string(kSize, 'r') + std::to_string(kSize));
}

TEST_P(Streams, TrailersFollowAWholeReplyToo) {
  make().route("/t", [](const Request&, Response& response) {
    EXPECT_THROW(response.trailer("A", "1\r\nB: 2"), std::invalid_argument);
    response.trailer("A", "1").send("body");
    EXPECT_THROW(response.trailer("B", "2"), std::logic_error);
  });
  start();
  EXPECT_THAT(Client(port()).send(get("/t", "Connection: close\r\n")).rest(),
              testing::EndsWith("\r\n\r\n4\r\nbody\r\n0\r\nA: 1\r\n\r\n"));
  EXPECT_THAT(Client(port()).send("GET /t HTTP/1.0\r\n\r\n").rest(),
              testing::EndsWith("\r\n\r\nbody"));
}

}  // namespace
}  // namespace gort::http::test
