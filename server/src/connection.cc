// The idle part of a connection's life: no buffer, and only these small frames on a shallow stack.
// All that may call the user's code runs on a full one.
#include "connection.h"

#include <gort/internal/full_stack.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>

#include "block_pool.h"
#include "h1/burst.h"
#include "h2/connection.h"
#include "linger.h"
#include "proxy_header.h"

namespace gort::http::detail {
namespace {

using h1::Burst;

// A shutdown spares a connection this young. Its first request is probably on the way, and
// clients do not retry on a new connection as they do on a reused one.
constexpr std::chrono::milliseconds kNewcomerGrace{250};

class Connection {
 public:
  Connection(ServerState& server, net::Conn& conn, const ListenOptions& port) noexcept
      : server_(server),
        port_(port),
        transport_(conn),
        cutoff_(server.shutdownAnnounced, transport_),
        entry_(server.roster, conn) {}

  void run() noexcept {
    transport_.socket().requireProgress(server_.leastProgress, server_.options.ioTimeout);
    const auto accepted = Clock::now();
    nextId_ = server_.firstId(this, accepted);
    setLabel(server_.connecting);
    nextRequestBy_ = accepted + server_.options.headerTimeout;
    graceEnds_ = accepted + kNewcomerGrace;
    for (bool goesOn = true; goesOn;) {
      ArrivalWatch::reset();
      // Even with a deadline in the past, this finds input that has come.
      const Result<> waited = transport_.waitReadable(
          server_.roster.draining() ? std::min(graceEnds_, nextRequestBy_) : nextRequestBy_);
      if (!gort::detail::onFullStack([&]() noexcept { goesOn = proceed(waited, true); })) {
        goesOn = proceed(waited, false);
      }
    }
    if (http2_.size > 0) {
      h2::serveConnection(server_, transport_, entry_, std::move(http2_), graceEnds_, nextId_);
    }
  }

 private:
  struct Destroy {
    void operator()(Burst* burst) const noexcept { std::destroy_at(burst); }
  };

  /// A Burst in a pooled block.
  class Pooled {
   public:
    explicit Pooled(Connection& of)
        : burst_(new (block_.data())
                     Burst(of.server_, of.transport_, of.cutoff_, of.entry_, of.nextId_)) {}
    Burst* operator->() const noexcept { return burst_.get(); }

   private:
    static_assert(sizeof(Burst) <= kSmallestBlock);
    const Block block_{sizeof(Burst)};
    const std::unique_ptr<Burst, Destroy> burst_;
  };

  // Ends a connection that is between requests. Its last reply may still be in the kernel.
  [[gnu::noinline]] void takeLeave() {
    net::Conn& socket = transport_.socket();
    if (socket.unacknowledged() == 0) return;
    Result<> left = transport_.shutdownWrite({});
    char sink[1024];
    if (left) left = linger(server_, socket, sink);
    if (left.error() == std::errc::timed_out) giveUp();
  }

  [[gnu::noinline]] void giveUp() noexcept {
    if (const std::optional<Cut> cut = entry_.giveUp()) server_.reportCut(*cut);
  }

  [[gnu::noinline]] void reportIfOurs(std::error_code error) const {
    if (error == std::errc::timed_out || error == std::errc::operation_canceled) return;
    const bool noWatch = error == std::errc::no_space_on_device;
    server_.report(Problem::Source::kSystem,
                   "dropped a connection: cannot wait for it: " +
                       (noWatch ? "fs.epoll.max_user_watches is reached" : error.message()));
  }

  // Returns whether the connection goes on. Out of line, so that its frame is gone while it idles.
  [[gnu::noinline]] bool proceed(const Result<>& waited, bool hasStack) noexcept try {
    bool goesOn = false;
    if (!waited) {
      reportIfOurs(waited.error());
      takeLeave();
    } else if (std::exchange(awaitsProxy_, false)) {
      goesOn = hearProxy(hasStack);
    } else if (port_.tls && !transport_.secure()) {
      goesOn = shakeHands(hasStack);
    } else {
      goesOn = hasStack ? serveBurst() : refuseForLackOfStack();
    }
    server_.sweeper.notice(server_);
    // TLS owes its closing alert, but that is not worth a wait.
    if (!goesOn && http2_.size == 0 && transport_.secure()) {
      (void)transport_.shutdownWrite(Clock::time_point());
    }
    return goesOn;
  } catch (const std::bad_alloc&) {
    server_.report(Problem::Source::kSystem, "dropped a connection: out of memory");
    if (entry_.unfinished()) giveUp();
    return false;
  }

  [[gnu::noinline]] bool refuseForLackOfStack() {
    char first = 0;
    const auto size = transport_.tryRead({&first, 1});
    if (!size && size.error() == std::errc::operation_would_block) return true;
    if (!size || *size == 0) return takeLeave(), false;
    Pooled(*this)->refuse({503, "out of memory, or of vm.max_map_count, for the handler's stack"},
                          false);
    return false;
  }

  [[gnu::noinline]] bool hearProxy(bool hasStack) {
    // A wake-up may bring nothing, and a silent connection should stay idle.
    if (char first = 0;
        transport_.socket().tryPeek({&first, 1}).error() == std::errc::operation_would_block) {
      return awaitsProxy_ = true;
    }
    const Result<ProxyHeader> header = readProxyHeader(transport_.socket(), nextRequestBy_);
    if (!header) return false;
    if (header->client) transport_.setClient(*header->client);
    if (!header->fault.empty()) Pooled(*this)->refuse({400, std::string(header->fault)}, hasStack);
    return header->fault.empty();
  }

  [[gnu::noinline]] bool shakeHands(bool hasStack) {
    // A silent connection stays idle and cheap, and a probe of the port leaves no line in the log.
    char first = 0;
    const auto size = transport_.socket().tryPeek({&first, 1});
    if (!size || *size == 0) return size.error() == std::errc::operation_would_block;
    if (first != h1::kTlsHandshake) {
      Pooled(*this)->refuse({400, "this is not TLS, but the port speaks HTTPS"}, hasStack);
      return false;
    }
    const Result<> shaken = transport_.acceptTls(*port_.tls, server_.options.http2, nextRequestBy_);
    if (shaken) {
      graceEnds_ = Clock::now() + kNewcomerGrace;
      beginJob();
      return true;
    }
    server_.report(Problem::Source::kClient, "the TLS handshake with " +
                                                 transport_.peer().toString() +
                                                 " failed: " + shaken.error().message());
    return false;
  }

  [[gnu::noinline]] bool serveBurst() {
    const Pooled burst(*this);
    entry_.setBusy(true);
    // A client that has agreed on HTTP/2 by ALPN starts as one does that just knows.
    const Burst::First first{nextRequestBy_, server_.options.http2 ? h2::kPrefaceLine : ""};
    const auto outcome = burst->run(fresh_ ? std::optional(first) : std::nullopt);
    if (outcome == Burst::Outcome::kForeign)
      return keepForHttp2(burst->input(), burst->arrival()), false;
    if (burst->gaveUp()) giveUp();
    entry_.setBusy(transport_.holdsInput() && outcome == Burst::Outcome::kServed);
    switch (outcome) {
      case Burst::Outcome::kServed:
        fresh_ = false;
        graceEnds_ = {};
        nextRequestBy_ = burst->now() + server_.options.idleTimeout;
        return true;
      case Burst::Outcome::kNothing:
        return true;
      case Burst::Outcome::kEnded:
        takeLeave();
        break;
      default:
        break;
    }
    return false;
  }

  [[gnu::noinline]] void keepForHttp2(std::string_view input, const Arrival& arrival) {
    http2_.arrival = arrival;
    http2_.block = Block(input.size());
    http2_.size = input.copy(http2_.block.data(), input.size());
  }

  ServerState& server_;
  const ListenOptions& port_;
  Transport transport_;
  h1::Cutoff cutoff_;
  Roster::Entry entry_;
  Clock::time_point nextRequestBy_;
  Clock::time_point graceEnds_;
  RequestId nextId_ = 0;
  h2::EarlyInput http2_;
  bool awaitsProxy_ = port_.proxyProtocol;
  bool fresh_ = true;  // until the first reply
};

}  // namespace

void serveConnection(ServerState& server, net::Conn conn, const ListenOptions& port) noexcept {
  Connection(server, conn, port).run();
}

}  // namespace gort::http::detail
