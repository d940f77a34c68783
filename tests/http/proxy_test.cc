// The PROXY protocol.
#include <gmock/gmock.h>

#include "http/h2_client.h"

namespace gort::http::test {
namespace {

using namespace std::string_literals;

std::string binaryHeader(int command, int kind, const std::string& rest) {
  return "\r\n\r\n\0\r\nQUIT\n"s + bigEndian(command << 8 | kind, 2) + bigEndian(rest.size(), 2) +
         rest;
}

class Proxied : public ServerTest {
 protected:
  void SetUp() override {
    make().route("/who", [](const Request& request, Response& response) {
      const bool same = request.peer().toString() == request.socketPeer().toString();
      response.send(same ? "the socket's" : request.peer().toString());
    });
    proxied = server().listen("127.0.0.1:0", {.proxyProtocol = true}).port();
    start();
  }

  std::uint16_t proxied = 0;
};
INSTANTIATE_TEST_SUITE_P(At, Proxied, testing::Values(0, 1, 8), procsName);

TEST_P(Proxied, BothVersionsNameTheClientHoweverTheyAreCut) {
  const std::string four = bigEndian(0xc0000207) + bigEndian(0x0a000001) + bigEndian(0x30390050);
  const std::string six = bigEndian(0x20010db8) + std::string(11, '\0') + '\7' +
                          std::string(16, '\1') + bigEndian(0x30390050);
  const std::pair<std::string, std::string> cases[] = {
      {"PROXY TCP4 192.0.2.7 10.0.0.1 12345 80\r\n", "192.0.2.7:12345"},
      {"PROXY TCP6 2001:db8::7 ::1 12345 80\r\n", "[2001:db8::7]:12345"},
      {"PROXY UNKNOWN\r\n", "the socket's"},
      {binaryHeader(0x21, 0x11, four), "192.0.2.7:12345"},
      {binaryHeader(0x21, 0x21, six + "\4\0\1x"s), "[2001:db8::7]:12345"},
      {binaryHeader(0x20, 0, ""), "the socket's"},
  };
  for (const auto& [header, client] : cases) {
    const std::string input = header + get("/who");
    for (std::size_t cut = 1; cut <= header.size() + 1; ++cut) {
      ASSERT_EQ(Client(proxied).deliver(input.substr(0, cut)).send(input.substr(cut)).reply().body,
                client)
          << cut;
    }
  }
  const std::string longest = binaryHeader(0x21, 0x11, four + std::string(65'535 - 12, '\n'));
  H2Client client(proxied, false);
  client.socket.send(longest + H2Client::kPreface);
  EXPECT_EQ(client.fetch("/who").body, "192.0.2.7:12345");
}

TEST_P(Proxied, AnythingElseIsRefusedWithItsCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "expects the PROXY protocol"},
      {"PROXY TCP4 192.0.2.7 10.0.0.1 1 80\n", "CRLF"},
      {"PROXY " + std::string(200, 'x'), "CRLF"},
      {"PROXY UDP4 192.0.2.7 10.0.0.1 1 80\r\n", "protocol"},
      {"PROXY TCP4 ::1 10.0.0.1 1 80\r\n", "address"},
      {"PROXY TCP4 192.0.2.7 10.0.0.1 65536 80\r\n", "port"},
      {"PROXY TCP4 192.0.2.7 10.0.0.1 1\r\n", "port"},
      {binaryHeader(0x31, 0x11, ""), "version"},
      {binaryHeader(0x21, 0x21, std::string(35, 'a')), "too short"},
  };
  for (const auto& [header, cause] : cases) {
    const Reply reply = Client(proxied).send(header + get("/who")).reply();
    EXPECT_EQ(reply.status, 400);
    EXPECT_THAT(reply.body, testing::HasSubstr(cause));
  }
  EXPECT_THAT(Client(proxied).send("PROXY T").finishSending().reply().body,
              testing::HasSubstr("ended within"));
}

TEST_P(Proxied, AnotherPortBelievesNoSuchHeader) {
  EXPECT_EQ(
      Client(port()).send("PROXY TCP4 192.0.2.7 10.0.0.1 1 80\r\n" + get("/who")).reply().status,
      400);
}

}  // namespace
}  // namespace gort::http::test
