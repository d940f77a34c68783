// The time and memory that a route takes grow linearly with whatever a request can repeat.
#include "http/growth.h"

#include "handlers/fixture.h"
#include "handlers/websocket_frames.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;

constexpr std::size_t kGrownSize = std::size_t{512} << 10;

class Growth : public RoutesTest {
 protected:
  http::ServerOptions options() const override { return {.maxHeader = 2 * kGrownSize}; }

  /// `unit` is repeated between the two ends, with any # in it replaced by a count.
  struct Text {
    std::string before, unit, after;

    std::string ofSize(std::size_t size) const {
      const std::size_t mark = unit.find('#');
      if (mark == std::string::npos) return before + repeat(unit, size) + after;
      std::string text = before;
      for (int count = 100'000; text.size() < size; ++count) {
        text.append(unit, 0, mark).append(std::to_string(count)).append(unit, mark + 1);
      }
      return text + after;
    }
  };

  void expectLinear(int status, const std::function<std::string(std::size_t)>& request) {
    Client client(port());
    expectLinearCost(kGrownSize, 128, [&](std::size_t size) {
      const Reply reply = client.send(request(size)).reply();
      EXPECT_EQ(reply.status, status) << reply.body.substr(0, 200);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(At, Growth, testing::Values(1), procsName);

TEST_P(Growth, IsLinearInTheHead) {
  const std::string end = " HTTP/1.1\r\nHost: h\r\n";
  const std::pair<Text, int> cases[] = {
      {{"GET /get" + end, "h#:\r\n", "\r\n"}, 200},
      {{"GET /get" + end, "h:\xFF\r\n", "\r\n"}, 200},
      {{"GET /get?", "#&", end + "\r\n"}, 200},
      {{"GET /get?", "%", end + "\r\n"}, 200},
      {{"GET /response-headers?", "#&", end + "\r\n"}, 200},
      {{"GET /echo?", "header=a:b&", end + "\r\n"}, 200},
      {{"GET /echo?delay=", "0s", end + "\r\n"}, 200},
      {{"GET /status/", "200:1,", "200" + end + "\r\n"}, 200},
      {{"GET /files", "/a", end + "\r\n"}, 404},
  };
  for (const auto& [text, status] : cases) {
    SCOPED_TRACE(text.before + text.unit);
    expectLinear(status, [&head = text](std::size_t size) { return head.ofSize(size); });
  }
}

TEST_P(Growth, IsLinearInTheBody) {
  const std::string multipart = "multipart/form-data; boundary=b";
  const std::string part = "--b\nContent-Disposition: form-data; name=";
  const std::tuple<std::string, Text, int> cases[] = {
      {"application/x-www-form-urlencoded", {"", "#&", ""}, 200},
      {"application/json", {"[", "{\"#\":1.5},", "0]"}, 200},
      {"application/json", {"", "[", ""}, 200},
      {"application/json", {"[", "\n", "x"}, 200},
      {"text/plain", {"", "\x01", ""}, 200},
      {multipart, {"", part + "#\n\nv\n", "--b--"}, 200},
      {multipart, {part + "a\n\n", "--bb\n", "--b--"}, 200},
      {multipart, {part + "a", "; a=\"b\"", "\n\n--b--"}, 200},
      {multipart, {part + "a\n", "Content-Disposition: name=b\n", "\n--b--"}, 200},
  };
  for (const auto& [type, text, status] : cases) {
    SCOPED_TRACE(text.before + text.unit);
    expectLinear(status,
                 [header = "Content-Type: " + type + "\r\n", &body = text](std::size_t size) {
                   return post("/post", body.ofSize(size), header);
                 });
  }
}

TEST_P(Growth, IsLinearInOneByteFragments) {
  Client client(port());
  ASSERT_EQ(client.send(webSocketRequest("/ws")).replyHead().status, 101);
  const std::string fragment = maskedFrame(0, "x");
  expectLinearCost(8 * kGrownSize, 8, [&](std::size_t size) {
    const std::string message(size / fragment.size(), 'x');
    const std::string echo = frameHead(kFinal | kText, message.size()) + message;
    client.send(maskedFrame(kText, "") + repeat(fragment, size) + maskedFrame(kFinal, ""));
    EXPECT_TRUE(client.read(echo.size()) == echo);
  });
}

}  // namespace
}  // namespace gort::handlers::test
