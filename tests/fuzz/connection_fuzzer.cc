// Serves an input as one connection's bytes, three times: whole, a byte at a time, and in random
// pieces. docs/fuzzing.md has the rules that must hold.
#include <gort/http.h>

#include <algorithm>
#include <random>
#include <utility>

#include "connection.h"
#include "fuzz/memory_conn.h"
#include "fuzz/oracles.h"
#include "fuzz/require.h"
#include "handlers.h"
#include "httpbin/httpbin.h"

namespace gort::fuzz {
namespace {

constexpr std::size_t kBudget = std::size_t{256} << 10;

/// gort-echo's routes, but for those that compute, block a thread or report on the process.
class Subject {
 public:
  explicit Subject(std::size_t limit) : server_(options(limit)), state_(*server_.state_) {
    const auto site = std::make_shared<const handlers::Site>();
    handlers::addEchoes(server_, site);
    server_.route("GET /files/", handlers::filesHandler(GORT_FUZZ_ROOT, false));
    server_.route("/ws", handlers::webSocketHandler({}));
    handlers::httpbin::addRoutes(server_, site);
    state_.sweeper.running_ = true;  // there is no runtime for it to start in
  }

  /// `crowding` is what other requests hold of the budget. Returns what judge() does, or nothing if
  /// the client had enough or the budget ran out, since either may depend on the cuts.
  std::optional<std::vector<std::string>> serve(Peer client, std::size_t crowding) {
    const std::string_view input = client.unsent;
    peer = std::move(client);
    log_.clear();
    http::detail::Reservation others(state_.memory);
    others.raiseTo(http::detail::Reservation::kFree + crowding);
    http::detail::serveConnection(state_, net::Conn(), {});
    require(state_.memory.used() == crowding, "a connection gives its memory back");
    if (peer.reset) return std::nullopt;
    std::vector<std::string> replies = judge({input, peer.received, log_});
    return ranOutOfBudget() ? std::nullopt : std::optional(std::move(replies));
  }

 private:
  static bool blamesBudget(std::string_view text) {
    return text.find("the memory budget of") < text.size();
  }

  bool ranOutOfBudget() const {
    return blamesBudget(peer.received) || std::any_of(log_.begin(), log_.end(), [](const auto& it) {
             return it.method == "HEAD" && (it.status == 413 || it.status == 503);
           });
  }

  http::ServerOptions options(std::size_t limit) {
    const auto onProblem = [](const http::Problem& problem) {
      require(problem.source == http::Problem::Source::kClient || blamesBudget(problem.message),
              "the server is never at fault", problem.message);
    };
    const auto onAccess = [this](const http::Access& access) {
      require(state_.memory.used() <= kBudget, "the budget holds");
      log_.push_back({std::string(access.method), std::string(access.target),
                      access.version.empty(), access.status, access.bytesReceived, access.bytesSent,
                      access.cut});
    };
    return {.maxHeader = limit,
            .maxBody = limit,
            .onProblem = onProblem,
            .serverTiming = true,
            .onAccess = onAccess,
            .maxBodyMemory = kBudget,
            .http2 = false};  // it needs goroutines; h2_test.cc breaks its frames
  }

  std::vector<Logged> log_;
  http::Server server_;
  http::detail::ServerState& state_;
};

struct Padding {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Replaces one mark by as many letters as put what follows it across the end of a buffer. Inputs
/// that long would make the search slow.
Padding pad(std::string& input) {
  constexpr std::pair<std::string_view, std::size_t> kMarks[] = {{"<32k>", 32 << 10},
                                                                 {"<128k>", 128 << 10}};
  for (const auto& [mark, edge] : kMarks) {
    const Padding padding{input.find(mark), edge - 24};
    if (padding.begin >= padding.end) continue;
    input.replace(padding.begin, mark.size(), padding.end - padding.begin, 'a');
    return padding;
  }
  return {};
}

void fuzzConnection(std::string input) {
  static Subject tight(400);
  static Subject roomy(std::size_t{160} << 10);
  std::minstd_rand random(std::hash<std::string>()(input));
  const Padding padding = pad(input);
  Subject& subject = padding.end > 0 ? roomy : tight;
  http::detail::trimLargeBlocks(0);  // or an earlier input would matter

  const auto whole = subject.serve({input, [&] { return input.size() + 1; }}, 0);
  for (const bool awkward : {false, true}) {
    const auto nextRead = [&]() -> std::size_t {
      const std::size_t sent = input.size() - peer.unsent.size();
      if (sent >= padding.begin && sent < padding.end) return padding.end - sent;
      return awkward ? 1 + random() % 64 : 1;
    };
    const auto cut = subject.serve({input, nextRead, awkward}, awkward ? random() % kBudget : 0);
    if (!whole || !cut) continue;
    const auto [seen, expected] =
        std::mismatch(cut->begin(), cut->end(), whole->begin(), whole->end());
    require(*cut == *whole, "the replies do not depend on the cuts",
            seen == cut->end() ? "none" : *seen, expected == whole->end() ? "none" : *expected);
  }
}

}  // namespace
}  // namespace gort::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gort::fuzz::fuzzConnection({reinterpret_cast<const char*>(data), size});
  return 0;
}
