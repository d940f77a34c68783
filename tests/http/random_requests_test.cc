// Valid requests of random forms and sizes, pipelined and cut at random places, come back exactly.
#include <algorithm>
#include <charconv>
#include <random>

#include "http/harness.h"
#include "support/runtime_test.h"

namespace gort::http::test {
namespace {

// Where the connection's buffers end: the reply's, the input's, and the sizes that it grows to.
constexpr std::size_t kEdges[] = {24 << 10, 32 << 10, 64 << 10, 128 << 10};

struct Sample {
  std::string wire;
  std::string echo;  ///< What mirror() must make of it.
  std::size_t headSize = 0;
  bool expectsContinue = false;
};

void mirror(const Request& request, Response& response) {
  std::string text(request.method());
  text.append(" ").append(request.path()).append(" ").append(request.query()) += '\n';
  for (const auto& [name, value] : request.headers()) {
    text.append(name).append("=").append(value) += '\n';
  }
  response.send(text.append(request.body()));
}

class RequestMaker {
 public:
  explicit RequestMaker(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool oneIn(std::size_t count) { return below(count) == 0; }

  /// `offset` is the number of bytes that precede it in the pipeline.
  Sample request(std::size_t offset) {
    sample_ = {.wire = pick({"", "", "\r\n", "\n"})};
    lineEnd_ = oneIn(4) ? "\n" : "\r\n";
    const bool http10 = oneIn(8);
    requestLine(http10);
    http10 ? header("Connection", "keep-alive") : header("Host", "test");
    someHeaders();
    sample_.expectsContinue = !http10 && oneIn(6);
    if (sample_.expectsContinue) header("Expect", "100-continue");

    const std::string body = noise(bodySize((oneIn(2) ? offset : 0) + sample_.wire.size()));
    const bool chunked = !http10 && oneIn(2);
    if (chunked) {
      header(pick({"Transfer-Encoding", "transfer-encoding"}), pick({"chunked", "Chunked"}));
    } else if (!body.empty() || oneIn(2)) {
      header(pick({"Content-Length", "CONTENT-LENGTH"}), std::to_string(body.size()));
    }
    sample_.wire += lineEnd_;
    sample_.headSize = sample_.wire.size();
    chunked ? chunks(body) : void(sample_.wire += body);
    sample_.echo += body;
    return sample_;
  }

  /// Ascending, and the last is `size`. They come in clusters: anywhere, at the buffers' edges, and
  /// at the places given.
  std::vector<std::size_t> cuts(std::size_t size, std::vector<std::size_t> places) {
    places.insert(places.end(), std::begin(kEdges), std::end(kEdges));
    for (std::size_t i = below(6); i > 0; --i) places.push_back(below(size));
    std::vector<std::size_t> cuts{size};
    for (const std::size_t place : places) {
      std::size_t at = place - std::min(place, below(8));
      for (std::size_t i = below(5); i > 0 && at < size; --i, at += 1 + below(oneIn(2) ? 2 : 60)) {
        cuts.push_back(at);
      }
    }
    std::sort(cuts.begin(), cuts.end());
    return cuts;
  }

 private:
  std::string pick(std::initializer_list<const char*> options) {
    return options.begin()[below(options.size())];
  }

  void requestLine(bool http10) {
    const std::string method = pick({"GET", "POST", "PUT", "PATCH", "DELETE", "PROPFIND"});
    const std::string route = pick({"/quick/", "/slow/"});
    const std::size_t spaces = oneIn(4) ? below(400) : 0;
    const bool raw = oneIn(4);
    sample_.wire += method + ' ' + pick({"", "", "", "http://test"}) + route;
    for (std::size_t i = 0; i < spaces; ++i) sample_.wire += "%20";
    sample_.wire +=
        (raw ? "é?é" : "%C3%a9?%C3%A9") + ((http10 ? " HTTP/1.0" : " HTTP/1.1") + lineEnd_);
    sample_.echo = method + ' ' + route + std::string(spaces, ' ') + "é %C3%A9\n";
  }

  void header(const std::string& name, const std::string& value) {
    sample_.wire += name + ':' + pick({" ", " ", "", " \t"}) + value;
    sample_.wire += pick({"", "", " ", "\t"}) + lineEnd_;
    sample_.echo += name + '=' + value + '\n';
  }

  void someHeaders() {
    for (std::size_t i = below(oneIn(8) ? 100 : 4); i > 0; --i) {
      const std::string name = pick({"x", "X-Twice", "Content-Lengthy", "Upgrade"});
      header(name, pick({"", "1", "a \t b", "é", "h2c"}));
    }
    if (oneIn(8)) header("Long", std::string(nearEdge(kEdges[1], sample_.wire.size()), 'v'));
  }

  /// What takes `used` bytes to the edge, give or take the lines that have yet to be added.
  std::size_t nearEdge(std::size_t edge, std::size_t used) {
    return edge - std::min(edge, used + below(64));
  }

  std::size_t bodySize(std::size_t used) {
    if (oneIn(4)) return nearEdge(kEdges[below(std::size(kEdges))], used);
    return oneIn(4) ? 0 : below(oneIn(2) ? 16 : 3000);
  }

  void chunks(std::string_view body) {
    const std::size_t longest = body.size() / (oneIn(2) ? 1 : 200) + 1;
    for (std::size_t size = 1; size > 0; body.remove_prefix(size)) {
      size = std::min(body.size(), 1 + below(longest));
      char digits[16];
      sample_.wire.append(below(3), '0');
      sample_.wire.append(digits, std::to_chars(digits, std::end(digits), size, 16).ptr);
      sample_.wire += pick({"", "", "", ";a", ";a=b;c", " ;a=\"b; \\\"c\""}) + "\r\n";
      sample_.wire.append(body.substr(0, size));
      if (size == 0) sample_.wire += pick({"", "Sum: 1\r\n", "A:\r\nConnection: close\r\n"});
      sample_.wire += "\r\n";
    }
  }

  std::mt19937_64 random_;
  std::string lineEnd_;
  Sample sample_;
};

void echoOnePipeline(std::uint16_t port, RequestMaker& maker) {
  std::vector<Sample> samples(1 + maker.below(6));
  std::vector<std::size_t> ends;
  std::string wire;
  for (Sample& sample : samples) {
    sample = maker.request(wire.size());
    ends.push_back(wire.size() + sample.headSize);
    wire += sample.wire;
    ends.push_back(wire.size());
  }
  Client client(port);
  std::size_t sent = 0;
  for (const std::size_t cut : maker.cuts(wire.size(), ends)) {
    client.deliver(std::string_view(wire).substr(sent, cut - sent));
    sent = cut;
  }
  for (const Sample& sample : samples) {
    Reply reply = client.reply();
    if (reply.status == 100 && sample.expectsContinue) reply = client.reply();
    ASSERT_EQ(reply.status, 200) << reply.body << sample.wire.substr(0, 500);
    ASSERT_TRUE(reply.body == sample.echo) << sample.wire.substr(0, 500);
  }
  EXPECT_EQ(client.finishSending().rest(), "");
}

class RandomRequests : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, RandomRequests, testing::Values(2, kOverTls), procsName);

TEST_P(RandomRequests, ComeBackExactlyWhereverTheyAreCut) {
  makeEmpty().route("/quick/", mirror, {.quick = true});
  server().route("/slow/", mirror);
  start();
  const int seed = testing::UnitTest::GetInstance()->random_seed();
  SCOPED_TRACE("--gtest_random_seed=" + std::to_string(seed));
  RequestMaker maker(seed);
  const int rounds = gort::test::scaled(GetParam() == kOverTls ? 40 : 150);
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    EXPECT_NO_THROW(echoOnePipeline(port(), maker));  // or the seed would not be shown
  }
}

}  // namespace
}  // namespace gort::http::test
