// URLs, the request's bytes, and the reading of replies.
#include <gtest/gtest.h>

#include <clocale>
#include <stdexcept>

#include "reply_parser.h"
#include "request.h"
#include "url.h"

namespace gort::load {
namespace {

using enum ReplyParser::State;

std::string wire(const Request& request, std::uint64_t number = 0) {
  const Stamp stamp = stampFor(number);
  std::string bytes;
  for (std::string_view piece : request.pieces(stamp)) bytes += piece;
  return bytes;
}

Request post(const std::string& body) { return Request({.url = parseUrl("h/echo"), .body = body}); }

TEST(Url, SplitsIntoItsParts) {
  const Url url = parseUrl("HTTP://[::1]:8080/a%20b//c/?x=1&y=/#part");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.port, "8080");
  EXPECT_EQ(url.authority, "[::1]:8080");
  EXPECT_EQ(url.path, "/a%20b//c/");
  EXPECT_EQ(url.target, "/a%20b//c/?x=1&y=/");
}

TEST(Url, SchemePortAndPathAreOptional) {
  const Url url = parseUrl("localhost");
  EXPECT_EQ(url.port, "80");
  EXPECT_EQ(url.authority, "localhost");
  EXPECT_EQ(url.target, "/");
  EXPECT_EQ(parseUrl("localhost:81/?to=http://x").target, "/?to=http://x");
}

TEST(Url, IsTakenAsPeoplePasteIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"h/get?a[0]=1", "http://h/get?a[0]=1"},
      {"h/get?a\\[0\\]=\\{1\\}", "http://h/get?a[0]={1}"},
      {" 'https://h:443/a b/é?q=\"x y\"|100%#top'\r\n",
       "https://h/a%20b/%C3%A9?q=%22x%20y%22|100%"},
      {"h:81/a/../b/./c?", "http://h:81/b/c?"},
      {"h?to=http://x", "http://h/?to=http://x"},
      {"u:p@h/", "http://h/"},
      {"bücher.test", "http://xn--bcher-kva.test/"},
  };
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  for (const auto& [text, meant] : cases) {
    const Url url = parseUrl(text);
    EXPECT_EQ(url.site() + url.target, meant);
  }
  EXPECT_EQ(parseUrl("u:p%40@h").credentials, "u:p@");
}

TEST(Request, GoesInChunksIfAsked) {
  const std::string head = "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string chunk(0x4000, 'a');
  EXPECT_EQ(wire(Request({.url = parseUrl("h"), .body = chunk + 'b', .chunked = true})),
            head + "4000\r\n" + chunk + "\r\n1\r\nb\r\n0\r\n\r\n");
  EXPECT_EQ(
      wire(Request({.url = parseUrl("h"), .headers = {"Transfer-Encoding: chunked"}, .body = ""})),
      head + "0\r\n\r\n");
}

TEST(Url, RefusesWhatItCannotUse) {
  for (const char* text :
       {"", "http://", "ftp://h/", "h:0", "h:65536", "h:8x", "a b/", "[::1", "h/a\r\nb"}) {
    EXPECT_THROW(parseUrl(text), std::invalid_argument) << text;
  }
}

TEST(Request, IsAGetUnlessItHasABody) {
  EXPECT_EQ(wire(Request({.url = parseUrl("h:1/p?q")})), "GET /p?q HTTP/1.1\r\nHost: h:1\r\n\r\n");
  EXPECT_EQ(wire(post("hi")), "POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi");
}

TEST(Request, TakesAMethodAndHeaders) {
  const Request request(
      {.url = parseUrl("h"), .method = "PUT", .headers = {"host: other", "Connection: Close"}});
  EXPECT_EQ(wire(request),
            "PUT / HTTP/1.1\r\nhost: other\r\nConnection: Close\r\nContent-Length: 0\r\n\r\n");
  EXPECT_TRUE(request.asksToClose());
}

TEST(Request, RefusesWhatWouldBreakTheFraming) {
  for (const char* header :
       {"plain", ": x", "A b: c", "A: b\r\nC: d", "content-length: 1", "Transfer-Encoding: gzip"}) {
    EXPECT_THROW(Request({.url = parseUrl("h"), .headers = {header}}), std::invalid_argument)
        << header;
  }
  EXPECT_THROW(Request({.url = parseUrl("h"), .method = "G T"}), std::invalid_argument);
}

TEST(Request, ExpectsAnEchoOnlyWhereOneIsOwed) {
  EXPECT_TRUE(post("x").expectsEcho());
  EXPECT_FALSE(Request({.url = parseUrl("h/echo")}).expectsEcho());
  EXPECT_FALSE(Request({.url = parseUrl("h/form"), .body = "x"}).expectsEcho());
  EXPECT_FALSE(Request({.url = parseUrl("h/echo"), .method = "HEAD", .body = "x"}).expectsEcho());
  EXPECT_FALSE(
      Request({.url = parseUrl("h/echo"), .body = "x", .echo = EchoCheck::kOff}).expectsEcho());
  EXPECT_TRUE(Request({.url = parseUrl("h/form"), .echo = EchoCheck::kOn}).expectsEcho());
}

TEST(Request, ForAnotherUrlSharesTheBodyAndDecidesTheEchoAfresh) {
  const Request echo({.url = parseUrl("h/echo"), .headers = {"A: b"}, .body = "hi"});
  const Request form = echo.withUrl(parseUrl("h/form?q"));
  EXPECT_EQ(wire(form), "POST /form?q HTTP/1.1\r\nHost: h\r\nA: b\r\nContent-Length: 2\r\n\r\nhi");
  EXPECT_TRUE(form.pieces({})[2].data() == echo.pieces({})[2].data());
  EXPECT_FALSE(form.expectsEcho());
  EXPECT_TRUE(form.withUrl(parseUrl("h/echo")).expectsEcho());
}

TEST(Request, AStampedBodyMatchesOnlyItsOwnEcho) {
  for (const std::size_t size : {1, 16, 40}) {
    const Request request({.url = parseUrl("h"), .body = generateBody(size), .stamped = true});
    const std::string body = wire(request, 7).substr(request.size() - size);
    for (std::size_t at = 0; at < size; ++at) {
      EXPECT_TRUE(request.bodyHolds(stampFor(7), at, body.substr(at)));
    }
    EXPECT_FALSE(request.bodyHolds(stampFor(8), 0, body));
    EXPECT_FALSE(request.bodyHolds(stampFor(7), 0, body + "x"));
  }
}

TEST(ReplyParser, FindsTheEndWhereverTheReplyIsCut) {
  const Request request = post("hello");
  ReplyParser parser;
  for (const std::string_view reply : {
           "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
           "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
           "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 199 Odd\r\nA: b\r\n\r\n"
           "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
       }) {
    for (std::size_t cut = 1; cut < reply.size(); ++cut) {
      parser.expect(request, {});
      ASSERT_EQ(parser.feed(reply.substr(0, cut)), kIncomplete) << reply << cut;
      ASSERT_EQ(parser.feed(reply.substr(cut)), kComplete) << reply << cut;
      ASSERT_EQ(parser.status(), 200);
      ASSERT_TRUE(parser.echoed() && parser.keepAlive()) << reply << cut;
    }
  }
}

TEST(ReplyParser, NoticesAWrongShortOrLongEcho) {
  const Request request = post("hello");
  ReplyParser parser;
  for (const std::string body : {"hellO", "hell", "hello!", ""}) {
    parser.expect(request, {});
    const std::string head = "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size());
    ASSERT_EQ(parser.feed(head + "\r\n\r\n"), body.empty() ? kComplete : kIncomplete);
    ASSERT_TRUE(body.empty() || parser.feed(body) == kComplete);
    EXPECT_FALSE(parser.echoed()) << body;
  }
}

TEST(ReplyParser, ACloseEndsOnlyAReplyWithNoLength) {
  const Request request = post("hello");
  ReplyParser parser;
  parser.expect(request, {});
  EXPECT_EQ(parser.feed("HTTP/1.0 200 OK\r\n\r\nhello"), kIncomplete);
  EXPECT_EQ(parser.finish(), kComplete);
  EXPECT_TRUE(parser.echoed());

  parser.expect(request, {});
  EXPECT_EQ(parser.feed("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello"), kIncomplete);
  EXPECT_EQ(parser.finish(), kIncomplete);
}

TEST(ReplyParser, AReplyToHeadHasNoBody) {
  const Request request({.url = parseUrl("h"), .method = "HEAD"});
  ReplyParser parser;
  parser.expect(request, {});
  EXPECT_EQ(parser.feed("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"), kComplete);
  EXPECT_TRUE(parser.keepAlive());
}

TEST(ReplyParser, KnowsWhenTheConnectionIsSpent) {
  const Request request = post("");
  ReplyParser parser;
  for (const char* reply : {"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n",
                            "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n",
                            "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nxsurplus"}) {
    parser.expect(request, {});
    EXPECT_EQ(parser.feed(reply), kComplete) << reply;
    EXPECT_FALSE(parser.keepAlive()) << reply;
  }
}

TEST(ReplyParser, NamesWhatIsMalformed) {
  const Request request = post("");
  ReplyParser parser;
  parser.expect(request, {});
  EXPECT_EQ(parser.feed("HTTP/1.1 200 OK\r\nContent-Length: x\r\n\r\n"), kMalformed);
  EXPECT_NE(parser.fault().find("Content-Length"), std::string::npos) << parser.fault();
}

}  // namespace
}  // namespace gort::load
