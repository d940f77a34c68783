// The server that the tests of HTTP/2 talk to.
#pragma once

#include <gmock/gmock.h>

#include "http/h2_client.h"

namespace gort::http::test {

class Http2 : public ServerTest {
 protected:
  void prepare(ServerOptions options = {}) {
    make(std::move(options));
    const auto head = [](const Request& request, Response& response) {
      response.send(request.head());
    };
    server().route("/head/", head, {.quick = true});
    const auto bytes = [](const Request& request, Response& response) {
      response.send(noise(std::stoul(std::string(request.pathValue("n")))));
    };
    server().route("/bytes/{n}", bytes, {.quick = true});
    server().route("/gate",
                   [this](const Request&, Response& response) { pass(), response.send("open"); });
    server().route("/duplex", duplex, {.stream = true, .maxBody = 1 << 30});
    const auto count = [this](const Request& request, Response& response) {
      pass();
      std::size_t total = 0;
      for (char piece[9000]; const std::size_t size = request.read(piece).value();) total += size;
      response.send(std::to_string(total));
    };
    server().route("/count", count, {.stream = true});
  }
  void serve(ServerOptions options = {}) { prepare(std::move(options)), start(); }

  void pass() {
    ++entered;
    gate.acquire();
    ++passed;
  }
  static void duplex(const Request& request, Response& response) {
    char piece[20'000];
    while (const std::size_t size = request.read(piece).value()) response.write({piece, size});
    response.trailer("X-End", request.trailer("x-end").value_or("none"));
  }

  /// The server closes the connection for that cause, and serves the next.
  void expectClosedFor(H2Client& client, const std::string& cause) {
    client.awaitClose();
    await([&] { return !problems().empty(); });
    EXPECT_THAT(problems().back(), testing::HasSubstr(cause));
    EXPECT_EQ(H2Client(port()).post("/echo", "next").body, "next");
  }
  /// The server may close before it has all of them.
  static void flood(H2Client& client, const std::string& frames) try {
    client.socket.send(frames);
  } catch (const std::system_error&) {
  }

  void TearDown() override {
    gate.release(1'000'000);
    ServerTest::TearDown();
  }

  Semaphore gate{0};
  std::atomic<int> entered = 0, passed = 0;
};

}  // namespace gort::http::test
