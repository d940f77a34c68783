// The idle part of a connection's life: no buffer, and only these small frames on its stack.
#include "connection.h"

#include <algorithm>
#include <memory>
#include <new>
#include <optional>

#include "block_pool.h"
#include "exchange.h"

namespace gort::http::detail {
namespace {

// A shutdown spares a connection this young. Its first request is probably on the way, and
// clients do not retry on a new connection as they do on a reused one.
constexpr std::chrono::milliseconds kNewcomerGrace{250};

class Connection {
 public:
  Connection(ServerState& server, net::Conn& conn) noexcept
      : server_(server), conn_(conn), entry_(server.roster, conn) {}

  void run() {
    const auto accepted = Clock::now();
    nextRequestBy_ = accepted + server_.options.headerTimeout;
    const auto graceEnds = std::min(accepted + kNewcomerGrace, nextRequestBy_);
    while (fresh_ && conn_.waitReadable(graceEnds)) {
      if (!serveBurst()) return;
    }
    while (entry_.enterIdle() && conn_.waitReadable(nextRequestBy_) && entry_.leaveIdle()) {
      if (!serveBurst()) return;
    }
  }

 private:
  struct Destroy {
    void operator()(Exchange* exchange) const noexcept { std::destroy_at(exchange); }
  };

  // Out of line, so that its frame is gone while the connection idles.
  [[gnu::noinline]] bool serveBurst() {
    static_assert(sizeof(Exchange) <= kSmallestBlock);
    const Block block(sizeof(Exchange));
    const std::unique_ptr<Exchange, Destroy> exchange(new (block.data()) Exchange(server_, conn_));
    switch (exchange->run(fresh_ ? std::optional(nextRequestBy_) : std::nullopt)) {
      case Exchange::Outcome::kServed:
        fresh_ = false;
        nextRequestBy_ = exchange->now() + server_.options.idleTimeout;
        return true;
      case Exchange::Outcome::kNothing:
        return true;
      case Exchange::Outcome::kClosed:
        break;
    }
    return false;
  }

  ServerState& server_;
  net::Conn& conn_;
  Roster::Entry entry_;
  Clock::time_point nextRequestBy_;
  bool fresh_ = true;  // until the first reply
};

}  // namespace

void serveConnection(ServerState& server, net::Conn conn) noexcept {
  try {
    Connection(server, conn).run();
  } catch (const std::bad_alloc&) {
    server.report(Problem::Source::kSystem, "dropped a connection: out of memory");
  }
}

}  // namespace gort::http::detail
