// One pass through httpbin's routes and the echo's shapes, in the process and so under the
// sanitizers. tests/e2e has the details.
#include <gmock/gmock.h>

#include "handlers/fixture.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;
using testing::HasSubstr;

class Httpbin : public RoutesTest {};
INSTANTIATE_TEST_SUITE_P(At, Httpbin, testing::Values(2, kOverTls), procsName);

TEST_P(Httpbin, EveryRouteAnswersSeveralClientsAtOnce) {
  const auto typed = [](const std::string& type, const std::string& body) {
    return post("/post", body, "Content-Type: " + type + "\r\n");
  };
  const struct {
    std::string request;
    int status;
    std::string part;  // of the head or the body, without spaces and line feeds
  } cases[] = {
      {get("/get?a=1&a=%FF"), 200, R"("a":["1","data:application/octet-stream;base64,/w=="])"},
      {get("/headers", "x-a: 1\r\nX-A: 2\r\n"), 200, R"("X-A":["1","2"])"},
      {get("/ip"), 200, R"({"origin":"127.0.0.1","peer":"127.0.0.1"})"},
      {get("/user-agent", "User-Agent: é\r\n"), 200, R"({"user-agent":"é"})"},
      {typed("application/json", "[1.50]"), 200, R"("json":[1.50]})"},
      {typed("application/json", "[1,"), 200, "notJSON"},
      {typed("application/x-www-form-urlencoded", "a=5%&b"), 200, R"({"a":["5%"],"b":[""]})"},
      {typed("multipart/form-data; boundary=b",
             "--b\r\nContent-Disposition: form-data; name=f; filename=\"x\"\r\n\r\nv\r\n--b--"),
       200, R"("files":{"f":["v"]})"},
      {get("/basic-auth/a/b", "Authorization: Basic YTpi\r\n"), 200, R"("user":"a")"},
      {get("/digest-auth/auth/a/b", "Authorization: Digest a=\"\\\r\n"), 401, "qop=\"auth\""},
      {get("/cookies", "Cookie: a=\"b\"; c\r\n"), 200, R"({"a":"b","c":""})"},
      {get("/range/99", "Range: bytes=0-1,-1\r\n"), 206, "bytes98-98/99"},
      {get("/gzip"), 200, "Content-Encoding:gzip"},
      {get("/brotli"), 200, "Content-Encoding:br"},
      {get("/base64/aGk"), 200, "\rhi"},
      {get("/redirect-to?url=//[::"), 403, "anothersite"},
      {get("/image"), 200, "PNG"},
      {get("/status/418:1,500:0"), 418, "teapot"},
      {get("/bytes/70000?seed=1"), 200, "Content-Length:70000"},
      {get("/response-headers?A=b"), 200, "\rA:b\r"},
      {get("/redirect/3"), 302, "Location:/relative-redirect/2"},
      {get("/delay/1ms"), 200, "initial_delay;dur=1.00"},
      {get("/stream/3"), 200, R"({"id":2,)"},
      {get("/drip?numbytes=4&duration=3ms&delay=0"), 200, "\r****"},
      {get("/sse?count=2&duration=2ms"), 200, R"(event:pingdata:{"id":1,)"},
      {post("/echo?delay=1ms:100&status=503:100&header=A:b", "text"), 503, "\rA:b\r"},
      {get("/echo?size=1k"), 200, "Content-Length:1024"},
      {get("/echo?status=99"), 400, "statusmustbe"},
      {get("/echo?close=100"), 200, "Connection:close"},
  };
  std::vector<std::jthread> clients(4);
  for (std::jthread& thread : clients) {
    thread = std::jthread([&] {
      Client client(port());
      for (const auto& [request, status, part] : cases) {
        const Reply reply = client.send(request).reply();
        std::string text = reply.head + reply.body;
        std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
        EXPECT_EQ(reply.status, status) << request;
        EXPECT_THAT(text, HasSubstr(part)) << request;
      }
      EXPECT_EQ(client.rest(), "");
    });
  }
}

}  // namespace
}  // namespace gort::handlers::test
