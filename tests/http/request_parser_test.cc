#include "h1/request_parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "http/growth.h"
#include "support/runtime_test.h"

namespace gort::http::detail::h1 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Step = RequestParser::Step;
using Outcomes = std::vector<std::string>;

constexpr std::size_t kMaxHeader = 256;
constexpr std::size_t kMaxBody = 32;

std::string describe(const RequestParser& parser) {
  const Message& message = parser.message();
  std::string text = std::string(message.method) + ' ' + std::string(message.path);
  if (!message.query.empty()) text.append(" ?").append(message.query);
  for (const auto& [name, value] : message.headers) {
    text.append(" [").append(name).append("=").append(value).append("]");
  }
  if (!parser.body().empty()) text.append(" <").append(parser.body()).append(">");
  for (const auto& [name, value] : parser.trailers())
    text.append(" {").append(name).append("=").append(value).append("}");
  return message.keepAlive ? text : text + " close";
}

/// Feeds a parser, and notes each request or refusal as a line of text.
class Feeder {
 public:
  explicit Feeder(std::size_t maxHeader = kMaxHeader, std::size_t maxBody = kMaxBody)
      : parser_(std::make_unique<RequestParser>(maxHeader)), maxBody_(maxBody) {}

  Feeder& feed(std::string_view input, std::size_t piece = std::string_view::npos) {
    while (!input.empty() && step != Step::kRefused) {
      const std::span<char> space = parser_->space();
      const std::size_t size = input.copy(space.data(), std::min(piece, space.size()));
      input.remove_prefix(size);
      parser_->commit(size);
      while ((step = advance()) == Step::kComplete) {
        outcomes.push_back(describe(*parser_));
        heads.emplace_back(parser_->message().head);
        parser_->next();
      }
      if (step == Step::kRefused) {
        outcomes.push_back(std::to_string(parser_->refusal().status) + ' ' +
                           parser_->refusal().cause);
      }
    }
    return *this;
  }

  RequestParser& parser() { return *parser_; }

  Outcomes outcomes;
  std::vector<std::string> heads;
  Step step = Step::kIdle;

 private:
  Step advance() {
    if (const Step next = parser_->advance(); next != Step::kHead) return next;
    if (!parser_->isComplete()) parser_->pinHead();
    parser_->limitBody(maxBody_);
    return parser_->advance();
  }

  std::unique_ptr<RequestParser> parser_;
  std::size_t maxBody_;
};

/// Parses the whole input, and expects the same when it is cut at any byte or at all of them.
Outcomes parse(std::string_view input) {
  Feeder whole;
  whole.feed(input);
  const auto expectSame = [&](const Feeder& other, const std::string& how) {
    EXPECT_EQ(other.outcomes, whole.outcomes) << how << ": " << input;
    EXPECT_EQ(other.heads, whole.heads) << how << ": " << input;
  };
  expectSame(Feeder().feed(input, 1), "a byte at a time");
  for (std::size_t cut = 1; cut < input.size() && !testing::Test::HasFailure(); ++cut) {
    expectSame(Feeder().feed(input.substr(0, cut)).feed(input.substr(cut)),
               "cut at " + std::to_string(cut));
  }
  return whole.outcomes;
}

auto refusedWith(int status, const std::string& cause) {
  return ElementsAre(AllOf(StartsWith(std::to_string(status) + ' '), HasSubstr(cause)));
}

std::string withLine(const std::string& line) { return line + "\r\nHost: h\r\n\r\n"; }
std::string withHeaders(const std::string& lines) {
  return "POST / HTTP/1.1\r\nHost: h\r\n" + lines + "\r\n\r\n";
}
std::string chunked(const std::string& body) {
  return withHeaders("Transfer-Encoding: chunked") + body;
}
const std::string kChunkedHead = "POST / [Host=h] [Transfer-Encoding=chunked]";

TEST(RequestParser, SplitsPathAndQueryAndDecodesThePathOnce) {
  EXPECT_THAT(parse(withLine("GET /a%20b+c/100%2525?x=%20&y#frag HTTP/1.1")),
              ElementsAre("GET /a b+c/100%25 ?x=%20&y [Host=h]"));
  EXPECT_THAT(parse(withLine("GET /100% HTTP/1.1")), refusedWith(400, "percent"));
  EXPECT_THAT(parse(withLine("GET /%zz HTTP/1.1")), refusedWith(400, "percent"));
}

TEST(RequestParser, KeepsOrderCaseAndRepeatsOfHeaders) {
  EXPECT_THAT(parse(withHeaders("x-A: 1\r\nEmpty:\r\nBlank:  \r\nX-a: \t two  words \t\r\nZ:é")),
              ElementsAre("POST / [Host=h] [x-A=1] [Empty=] [Blank=] [X-a=two  words] [Z=é]"));
}

TEST(RequestParser, SeparatesPipelinedRequestsAndSkipsEmptyLines) {
  const std::string input = "\r\n" + withHeaders("Content-Length: 3") + "abc\r\n" +
                            chunked("1\r\nd\r\n0\r\n\r\n") + withLine("HEAD /z HTTP/1.1");
  EXPECT_THAT(parse(input), ElementsAre("POST / [Host=h] [Content-Length=3] <abc>",
                                        kChunkedHead + " <d>", "HEAD /z [Host=h]"));
  EXPECT_EQ(Feeder().feed(input).heads.front(), withHeaders("Content-Length: 3"));
  EXPECT_EQ(Feeder().feed(input + "\r\n").step, Step::kIdle);
}

TEST(RequestParser, JoinsChunksAndDropsTrailers) {
  EXPECT_THAT(parse(chunked("2;a=b\r\nab\r\n0A\r\n0123456789\r\n0\r\nConnection: close\r\n\r\n")),
              ElementsAre(kChunkedHead + " <ab0123456789> {Connection=close}"));
  EXPECT_THAT(parse(chunked("0\r\n\r\n")), ElementsAre(kChunkedHead));
  for (const char* body : {"x\r\n", "1\r\nab\r\n", "-1\r\n", "1 1\r\n", "11111111111111111\r\n"}) {
    EXPECT_THAT(parse(chunked(body)), refusedWith(400, "chunked body")) << body;
  }
}

TEST(RequestParser, AllowsOptionalWhiteSpaceInFraming) {
  EXPECT_THAT(parse(withHeaders("Content-Length:\t1 \t\r\nA: b\tc") + "x"),
              ElementsAre("POST / [Host=h] [Content-Length=1] [A=b\tc] <x>"));
  for (const std::string coding : {"Chunked\t", ", chunked "}) {
    EXPECT_THAT(
        parse(withHeaders("Transfer-Encoding: " + coding) + "1 ;a=\"b c\"\r\nx\r\n0\r\n\r\n"),
        ElementsAre(testing::EndsWith("] <x>")))
        << coding;
  }
}

TEST(RequestParser, KeepsAliveByVersionAndConnection) {
  EXPECT_THAT(parse("GET / HTTP/1.0\r\n\r\n"), ElementsAre("GET / close"));
  EXPECT_THAT(parse("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n"),
              ElementsAre("GET / [Connection=Keep-Alive]"));
  EXPECT_THAT(parse(withHeaders("Connection: TE, Close")),
              ElementsAre("POST / [Host=h] [Connection=TE, Close] close"));
  EXPECT_THAT(parse(withHeaders("Connection: a\r\nConnection: close\t, b")),
              ElementsAre(testing::EndsWith("] close")));
  EXPECT_THAT(parse(withHeaders("Connection: closed")), ElementsAre(testing::EndsWith("]")));
  EXPECT_THAT(parse("GET / HTTP/1.0\r\nProxy-Connection: keep-alive\r\n\r\n"),
              ElementsAre(testing::EndsWith("] close")));
}

TEST(RequestParser, GoesOnAfterAnUpgradeRequest) {
  const std::string upgrade = "Connection: Upgrade\r\nUpgrade: h2c";
  EXPECT_THAT(
      parse(withHeaders(upgrade) + withHeaders(upgrade + "\r\nContent-Length: 1") + "x" +
            withHeaders(upgrade + "\r\nTransfer-Encoding: chunked") + "1\r\ny\r\n0\r\n\r\n" +
            withLine("GET /z HTTP/1.1")),
      ElementsAre(StartsWith("POST"), HasSubstr("<x>"), HasSubstr("<y>"), "GET /z [Host=h]"));
}

TEST(RequestParser, TakesRawUtf8AsItsPercentEncoding) {
  for (const auto& [raw, encoded] :
       {std::pair("/get?q=café&€", "/get?q=caf%C3%A9&%E2%82%AC"), std::pair("/é", "/%C3%A9")}) {
    const auto twice = [](const std::string& target) {
      return withLine("GET " + target + " HTTP/1.1") + withLine("PUT " + target + " HTTP/1.1");
    };
    EXPECT_THAT(parse(twice(raw)), ElementsAre(StartsWith("GET"), StartsWith("PUT")));
    EXPECT_EQ(parse(twice(raw)), parse(twice(encoded)));
    EXPECT_EQ(Feeder().feed(twice(raw)).heads, Feeder().feed(twice(encoded)).heads);
  }
  EXPECT_THAT(parse(withLine("GET /é\x01 HTTP/1.1")), refusedWith(400, "malformed"));
}

TEST(RequestParser, DoesNotBlameTheByteThatFollowsAFault) {
  for (const std::string line : {"GET a\né", "GET /\té", "GET a é"}) {
    EXPECT_THAT(parse(line + "\n\n"), refusedWith(400, "malformed")) << line;
  }
  EXPECT_THAT(parse("GET / HTTP/1.0\r\n \n\r\n"), refusedWith(400, "folded"));
}

TEST(RequestParser, TakesATypedRequestAsItsCleanForm) {
  const std::string typed = "\nPUT /é HTTP/1.1\nHost: h\nEmpty:\nContent-Length: 3\n\na\nb\n";
  const std::string clean = "PUT /é HTTP/1.1\r\nHost: h\r\nEmpty:\r\nContent-Length: 3\r\n\r\na\nb";
  EXPECT_THAT(parse(typed + clean + typed), testing::SizeIs(3));
  EXPECT_EQ(parse(typed + clean + typed), parse(clean + clean + clean));
  EXPECT_EQ(Feeder().feed(typed).heads, Feeder().feed(clean).heads);
  EXPECT_THAT(parse("GET / HTTP/1.0\n\n"), ElementsAre("GET / close"));
  EXPECT_THAT(parse("GET / HTTP/1.1\nHost: h\n folded\n\n"), refusedWith(400, "folded"));
  EXPECT_THAT(parse("GET / HTTP/1.1\nHost: h\rA: b\n\n"), refusedWith(400, "malformed"));
  EXPECT_THAT(parse("GET / HTTP/1.1\nA: " + std::string(kMaxHeader, 'a')), refusedWith(431, "256"));
}

TEST(RequestParser, TrustsNoMixtureOfLineEnds) {
  const char* lines[] = {"GET / HTTP/1.1", "Host: h", "A:", "Content-Length: 0", ""};
  for (unsigned bare = 0; bare < 32; ++bare) {
    std::string head;
    for (unsigned i = 0; i < 5; ++i) head.append(lines[i]).append((bare >> i) % 2 ? "\n" : "\r\n");
    if (bare % 16 != 0 && bare % 16 != 15) {
      EXPECT_THAT(parse(head), refusedWith(400, "LF alone")) << head;
    } else {
      const bool alike = bare == 0 || bare == 31;
      EXPECT_THAT(parse(head), ElementsAre(testing::EndsWith(alike ? "=0]" : "=0] close"))) << head;
    }
  }
  for (const char* body : {"1\na\r\n0\r\n\r\n", "1;a\nb\r\n0\r\n\r\n", "1\r\na\n0\r\n\r\n",
                           "0\r\n\n", "0\r\nA: b\n\r\n"}) {
    EXPECT_THAT(
        parse("PUT / HTTP/1.1\nHost: h\nTransfer-Encoding: chunked\n\n" + std::string(body)),
        refusedWith(400, "chunked body"))
        << body;
  }
}

TEST(RequestParser, KnowsEveryFormOfTarget) {
  EXPECT_THAT(parse(withLine("OPTIONS * HTTP/1.1")), ElementsAre("OPTIONS * [Host=h]"));
  EXPECT_THAT(parse(withLine("GET HTTP://a.b:80/p?q HTTP/1.1")), ElementsAre("GET /p ?q [Host=h]"));
  EXPECT_THAT(parse(withLine("GET https://[::1]?q HTTP/1.1")), ElementsAre("GET / ?q [Host=h]"));
  EXPECT_THAT(parse(withLine("CONNECT a.b:443 HTTP/1.1")), refusedWith(501, "CONNECT"));
  for (const std::string target :
       {"*", "*x", "ftp://a/b", "http://u@a/", "http:///b", "http://:80/", "b"}) {
    EXPECT_THAT(parse(withLine("GET " + target + " HTTP/1.1")), refusedWith(400, "")) << target;
  }
}

TEST(RequestParser, TakesAnyTokenAsAMethodAndTellsThatFromNoise) {
  for (const std::string method : {"FOO", "get", "GE", "GETS", "PLAY"}) {
    EXPECT_EQ(parse(withLine(method + " /é HTTP/1.1")), Outcomes{method + " /é [Host=h]"});
    EXPECT_EQ(parse(method + " / HTTP/1.1\nHost: h\n\n"), Outcomes{method + " / [Host=h]"});
    EXPECT_THAT(parse(withLine(method + " /a b HTTP/1.1")), refusedWith(400, ""));
  }
  for (const char* noise : {"hello\r\n", "not at all\n", "\x01", " GET / HTTP/1.1\r\n"}) {
    EXPECT_THAT(parse(noise), refusedWith(400, "not an HTTP request")) << noise;
  }
  EXPECT_THAT(parse("\x16\x03\x01"), refusedWith(400, "TLS"));
}

TEST(RequestParser, RefusesOtherVersionsWithoutWaitingForHeaders) {
  for (const char* line : {"GET / HTTP/2.0\r\n", "GET / HTTP/1.2\r\n", "GET / HTTP/0.9\r\n",
                           "GET / HTTP/3.0\r\n", "GET / HTTP/2\r\n", "PRI * HTTP/2.0\r\n"}) {
    EXPECT_THAT(parse(line), refusedWith(505, "HTTP/1.1")) << line;
  }
  for (const char* line : {"GET /\r\n", "GET /?q\n", "GET / RTSP/1.0\r\n", "SOURCE / ICE/1.0\r\n",
                           "GET / HTTP/x\r\n", "GET / HTTP/1.11\r\n", "GET /a b HTTP/1.1\r\n"}) {
    EXPECT_THAT(parse(line), refusedWith(400, "")) << line;
  }
}

TEST(RequestParser, RequiresOneWellFormedHost) {
  const auto withHost = [](const std::string& host) {
    return "GET / HTTP/1.1\r\nhOST: " + host + "\r\n\r\n";
  };
  EXPECT_THAT(parse("GET / HTTP/1.1\r\n\r\n"), refusedWith(400, "Host header is missing"));
  EXPECT_THAT(parse(withHeaders("Host: h")), refusedWith(400, "more than one Host"));
  for (const char* host : {"a b", "a/b", "u@a", "a:x", "a:1:2", "[::1", "[]", "[::1]x", "<a>"}) {
    EXPECT_THAT(parse(withHost(host)), refusedWith(400, "Host")) << host;
  }
  for (const char* host : {"a-b.c_d", "1.2.3.4:80", "[::1]:80", "[fe80::1%25eth0]", "a:", ""}) {
    EXPECT_THAT(parse(withHost(host)), ElementsAre(StartsWith("GET /"))) << host;
  }
}

TEST(RequestParser, RefusesAmbiguousFraming) {
  const std::pair<const char*, const char*> cases[] = {
      {"Content-Length: 1\r\nTransfer-Encoding: chunked", "Content-Length"},
      {"Transfer-Encoding: chunked\r\nContent-Length: 1", "Content-Length"},
      {"Content-Length: 1\r\nTransfer-Encoding:", "Transfer-Encoding"},
      {"Content-Length: 1\r\nContent-Length: 2", "Content-Length"},
      {"Content-Length: -1", "Content-Length"},
      {"Content-Length: 1 1", "Content-Length"},
      {"Content-Length:", "Content-Length"},
      {"Content-Length: 99999999999999999999", "Content-Length"},
      {"Content-Length: 1\t1", "Content-Length"},
      {"Transfer-Encoding: xchunked", "Transfer-Encoding"},
      {"Transfer-Encoding: gzip", "Transfer-Encoding"},
      {"Transfer-Encoding: chunked, gzip", "Transfer-Encoding"},
      {"Content-Length : 1", "header"},
      {"Transfer-Encoding : chunked", "header"},
      {"Connection : close", "header"},
      {"A: b\r\n c", "folded"},
      {"A:\r\n\tc", "folded"},
      {"A : b", "header"},
      {": b", "header"},
      {"A: b\rC: d", "malformed"},
      {"A: \x1b[0m", "header value"},
  };
  for (const auto& [lines, cause] : cases) {
    EXPECT_THAT(parse(withHeaders(lines)), refusedWith(400, cause)) << lines;
  }
  EXPECT_THAT(parse("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"),
              refusedWith(400, "HTTP/1.0"));
  EXPECT_THAT(parse(withHeaders("Transfer-Encoding: gzip, chunked")), refusedWith(501, "chunked"));
}

TEST(RequestParser, AsksForContinueOnceAndOnlyInHttp11) {
  Feeder feeder;
  EXPECT_EQ(feeder.feed(withHeaders("Expect: 100-Continue\r\nContent-Length: 1")).step,
            Step::kNeedBody);
  EXPECT_TRUE(feeder.parser().expectsContinue());
  EXPECT_FALSE(Feeder()
                   .feed("PUT / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n")
                   .parser()
                   .expectsContinue());
  EXPECT_THAT(parse(withHeaders("Expect: magic")), refusedWith(417, "Expect"));
}

TEST(RequestParser, HeadLimitIsExact) {
  const auto ofSize = [](std::size_t size) {
    return withHeaders("A: " + std::string(size - withHeaders("A: ").size(), 'a'));
  };
  EXPECT_THAT(parse(ofSize(kMaxHeader) + ofSize(kMaxHeader)),
              ElementsAre(StartsWith("POST"), StartsWith("POST")));
  EXPECT_THAT(parse(ofSize(kMaxHeader + 1)), refusedWith(431, "256 bytes"));
  for (const std::string start : {"GET /", "GET /é", "FOO /"}) {
    EXPECT_THAT(parse(start + std::string(kMaxHeader, 'a')), refusedWith(414, "256 bytes"));
  }
}

TEST(RequestParser, BodyLimitIsExactAndNeedsNoBody) {
  const std::string half = "10\r\n" + std::string(16, 'a') + "\r\n";
  const std::string full = '<' + std::string(kMaxBody, 'a') + '>';
  EXPECT_THAT(parse(withHeaders("Content-Length: 32") + std::string(kMaxBody, 'a')),
              ElementsAre(HasSubstr(full)));
  EXPECT_THAT(parse(chunked(half + half + "0\r\n\r\n")), ElementsAre(HasSubstr(full)));
  EXPECT_THAT(parse(withHeaders("Content-Length: 33")), refusedWith(413, "32 bytes"));
  EXPECT_THAT(parse(chunked(half + half + "1\r\n")), refusedWith(413, "32 bytes"));
  EXPECT_THAT(parse(chunked("ffffffffffffffff\r\n")), refusedWith(413, "32 bytes"));
}

TEST(RequestParser, BoundsChunkExtensionsAndTrailers) {
  const std::string padding(kMaxHeader, 'a');
  EXPECT_THAT(parse(chunked("1;" + padding + "\r\nx\r\n0\r\n\r\n")), refusedWith(431, "chunk"));
  EXPECT_THAT(parse(chunked("0\r\nA: " + padding + "\r\n\r\n")), refusedWith(431, "trailer"));
}

// Sized so that quadratic time would run into the test's timeout.
TEST(RequestParser, OutgrowsItsBuffersInLinearTime) {
  std::string input = "POST /é HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n";
  std::string expected = "POST /é [Host=h] [Transfer-Encoding=chunked]";
  for (int i = 0; i < gort::test::scaled(100'000); ++i) {
    input += 'h' + std::to_string(i) + ": " + std::to_string(i) + "\r\n";
    expected += " [h" + std::to_string(i) + '=' + std::to_string(i) + ']';
  }
  input += "\r\n";
  expected += " <";
  for (int i = 0; i < gort::test::scaled(500'000); ++i) {
    const char byte = static_cast<char>('a' + i % 26);
    input += {'1', '\r', '\n', byte, '\r', '\n'};
    expected += byte;
  }
  input += "0\r\n\r\n";
  expected += '>';
  const std::string all = withLine("GET / HTTP/1.1") + input + input;
  for (const std::size_t piece : {std::size_t{1}, std::size_t{4093}, input.size()}) {
    Feeder feeder(4 << 20, 4 << 20);
    feeder.feed(all, piece);
    EXPECT_TRUE(feeder.outcomes == Outcomes({"GET / [Host=h]", expected, expected})) << piece;
  }
}

TEST(RequestParser, CostGrowsLinearlyWithAnyPartThatComesAByteAtATime) {
  constexpr std::size_t kLimit = std::size_t{1} << 20;
  const struct {
    std::string before, repeated, after;
    Step end;
  } cases[] = {
      {"", "\r\n", "", Step::kIdle},
      {"GET /", "%41/", " HTTP/1.0\r\n\r\n", Step::kIdle},
      {"GET /?", "é", " HTTP/1.0\r\n\r\n", Step::kIdle},
      {"GET ", " ", "/ HTTP/1.0\r\n\r\n", Step::kIdle},
      {"FOO", "O", " / HTTP/1.0\r\n\r\n", Step::kIdle},
      {"GET / HTTP/1.0\r\n", "a:b\r\n", "\r\n", Step::kIdle},
      {"GET / HTTP/1.0\n", "a:b\n", "\n", Step::kIdle},
      {"GET / HTTP/1.0\r\nConnection: ", "a, ", "\r\n\r\n", Step::kIdle},
      {"GET / HTTP/1.0\r\nContent-Length: 0", "\t", "\r\n\r\n", Step::kIdle},
      {chunked(""), "1\r\nx\r\n", "0\r\n\r\n", Step::kIdle},
      {chunked("0"), ";a=b", "\r\n\r\n", Step::kIdle},
      {chunked("0\r\n"), "a:b\r\n", "\r\n", Step::kIdle},
  };
  for (const auto& shape : cases) {
    SCOPED_TRACE(shape.before + shape.repeated);
    test::expectLinearCost(kLimit / 4, 32, [&](std::size_t size) {
      const std::string input = shape.before + test::repeat(shape.repeated, size) + shape.after;
      EXPECT_EQ(Feeder(kLimit, kLimit).feed(input, 1).step, shape.end);
    });
  }
}

TEST(RequestParser, ADeclaredLengthAloneGetsNoMemory) {
  Feeder feeder(kMaxHeader, std::size_t{1} << 50);
  feeder.feed(withHeaders("Content-Length: 1000000000000000") + "a");  // more than can be mapped
  EXPECT_EQ(feeder.step, Step::kNeedBody);
  EXPECT_LE(feeder.parser().space().size(), kSmallestBlock);
}

}  // namespace
}  // namespace gort::http::detail::h1
