// Replies other than one final head with its body: interim ones, declared streams and upgrades.
#include <gmock/gmock.h>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ReplyForms : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, ReplyForms, testing::Values(0, 1, 8, kOverTls), procsName);

constexpr const char* kOffer = "Connection: keep-alive, UPGRADE\r\nUpgrade: other/2, Echo\r\n";

TEST_P(ReplyForms, StreamsADeclaredLengthAndCutsAWrongOne) {
  make().route("/", [](const Request& in, Response& out) {
    out.contentLength(std::stoull(*in.param("length")));
    if (out.write("abc")) out.write("de");
  });
  start();
  Client client(port());
  const std::string old = " /?length=5 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n";
  EXPECT_EQ(client.send("GET" + old).reply().body, "abcde");
  EXPECT_EQ(client.send("HEAD" + old).replyHead().header("Content-Length"), "5");
  EXPECT_EQ(client.get("/?length=2").status, 500);
  EXPECT_EQ(client.send(get("/?length=6")).replyHead().header("Content-Length"), "6");
  EXPECT_EQ(client.rest(), "abcde");

  Client overrun(port());
  EXPECT_EQ(overrun.send(get("/?length=4")).replyHead().status, 200);
  EXPECT_EQ(overrun.rest(), "abc");
}

TEST_P(ReplyForms, SendsInterimRepliesButNotToHttp10) {
  make().route("/", [](const Request& in, Response& out) {
    out.header("Link", "</a>").inform(std::stoi(*in.param("code")));
    out.send("final");
  });
  start();
  Client client(port());
  EXPECT_EQ(client.send(get("/?code=103")).replyHead().head,
            "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n");
  EXPECT_EQ(client.reply().header("Link"), "</a>");
  EXPECT_EQ(client.get("/?code=101").status, 500);
  EXPECT_EQ(client.send("GET /?code=103 HTTP/1.0\r\n\r\n").reply().status, 200);
}

TEST_P(ReplyForms, Gives205ALengthOfZero) {
  make().route("/", [](const Request& in, Response& out) {
    out.status(205);
    in.param("stream") ? static_cast<void>(out.write("body")) : out.send("body");
  });
  start();
  Client client(port());
  for (const char* target : {"/", "/?stream", "/"}) {
    EXPECT_EQ(client.get(target).header("Content-Length"), "0");
  }
}

TEST_P(ReplyForms, HandsOverTheBytesAfterAnUpgradeUntilTheDrain) {
  make().route("/", [this](const Request&, Response& out) {
    Stream stream = out.header("A", "b").upgrade("echo");
    char bytes[3];
    for (;;) {
      const auto size = stream.read(bytes, {30s, server().drainToken()});
      stream.write(size ? std::string_view(bytes, *size) : "bye", 30s).value();
      if (!size || *size == 0) return;
    }
  });
  start();
  Client client(port());
  client.send(post("/echo", "before") + post("/", "body", kOffer) + "behind");
  EXPECT_EQ(client.reply().body, "before");
  EXPECT_EQ(client.replyHead().head,
            "HTTP/1.1 101 Switching Protocols\r\nA: b\r\nUpgrade: echo\r\n"
            "Connection: Upgrade\r\n\r\n");
  EXPECT_EQ(client.read(6), "behind");
  EXPECT_EQ(client.send("later").read(5), "later");
  server().shutdown();
  EXPECT_EQ(client.rest(), "bye");
}

TEST_P(ReplyForms, UpgradesOnlyToWhatIsOffered) {
  make().route("/", [](const Request&, Response& out) { out.upgrade("echo"); });
  start();
  Client client(port());
  for (const std::string& request :
       {get("/", "Upgrade: echo\r\n"), get("/", "Connection: upgrade\r\nUpgrade: x/echo\r\n"),
        "GET / HTTP/1.0\r\n" + std::string(kOffer) + "\r\n"}) {
    EXPECT_EQ(client.send(request).reply().status, 500) << request;
  }
}

TEST(ParseForm, KeepsOrderAndRepeatsAndStatesItsLimit) {
  std::vector<std::string> seen;
  for (const auto& [name, value] : parseForm("b=1&&a+b=%2B=&b&=c&")) {
    seen.push_back(std::string(name).append("|").append(value));
  }
  EXPECT_THAT(seen, ElementsAre("b|1", "a b|+=", "b|", "|c"));
  EXPECT_THAT([] { parseForm("a=1&rate=100%"); }, testing::ThrowsMessage<Error>(HasSubstr("rate")));
  std::string many;
  for (int i = 0; i < 100'000; ++i) many += "a&";
  EXPECT_EQ(parseForm(many).size(), 100'000U);
  EXPECT_THAT([&] { parseForm(many + 'a'); }, testing::ThrowsMessage<Error>(HasSubstr("100000")));
}

}  // namespace
}  // namespace gort::http::test
