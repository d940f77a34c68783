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
#include "linger.h"

namespace gort::http::detail {
namespace {

using h1::Burst;

// A shutdown spares a connection this young. Its first request is probably on the way, and
// clients do not retry on a new connection as they do on a reused one.
constexpr std::chrono::milliseconds kNewcomerGrace{250};

class Connection {
 public:
  Connection(ServerState& server, net::Conn& conn, const tls::Identity* identity) noexcept
      : server_(server),
        identity_(identity),
        transport_(conn),
        cutoff_(server.shutdownAnnounced, transport_),
        entry_(server.roster, conn) {}

  void run() noexcept {
    transport_.socket().requireProgress(server_.leastProgress, server_.options.ioTimeout);
    const auto accepted = Clock::now();
    nextRequestBy_ = accepted + server_.options.headerTimeout;
    graceEnds_ = accepted + kNewcomerGrace;
    for (bool goesOn = true; goesOn;) {
      // Even with a deadline in the past, this finds input that has come.
      const Result<> waited = transport_.waitReadable(
          server_.roster.draining() ? std::min(graceEnds_, nextRequestBy_) : nextRequestBy_);
      if (!gort::detail::onFullStack([&]() noexcept { goesOn = proceed(waited, true); })) {
        goesOn = proceed(waited, false);
      }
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
        : burst_(new (block_.data()) Burst(of.server_, of.transport_, of.cutoff_, of.entry_)) {}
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
    } else if (identity_ != nullptr && !transport_.secure()) {
      goesOn = shakeHands(hasStack);
    } else {
      goesOn = hasStack ? serveBurst() : refuseForLackOfStack();
    }
    server_.sweeper.notice(server_);
    // TLS owes its closing alert, but that is not worth a wait.
    if (!goesOn && transport_.secure()) (void)transport_.shutdownWrite(Clock::time_point());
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

  [[gnu::noinline]] bool shakeHands(bool hasStack) {
    // A silent connection stays idle and cheap, and a probe of the port leaves no line in the log.
    char first = 0;
    const auto size = transport_.socket().tryPeek({&first, 1});
    if (!size || *size == 0) return size.error() == std::errc::operation_would_block;
    if (first != h1::kTlsHandshake) {
      Pooled(*this)->refuse({400, "this is not TLS, but the port speaks HTTPS"}, hasStack);
      return false;
    }
    const Result<> shaken = transport_.acceptTls(*identity_, nextRequestBy_);
    if (shaken) {
      graceEnds_ = Clock::now() + kNewcomerGrace;
      beginJob();
      return true;
    }
    server_.report(Problem::Source::kClient, "the TLS handshake with " +
                                                 transport_.socket().peerAddress().toString() +
                                                 " failed: " + shaken.error().message());
    return false;
  }

  [[gnu::noinline]] bool serveBurst() {
    const Pooled burst(*this);
    entry_.setBusy(true);
    const auto outcome = burst->run(fresh_ ? std::optional(nextRequestBy_) : std::nullopt);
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
      case Burst::Outcome::kClosed:
        break;
    }
    return false;
  }

  ServerState& server_;
  const tls::Identity* identity_;
  Transport transport_;
  h1::Cutoff cutoff_;
  Roster::Entry entry_;
  Clock::time_point nextRequestBy_;
  Clock::time_point graceEnds_;
  bool fresh_ = true;  // until the first reply
};

}  // namespace

void serveConnection(ServerState& server, net::Conn conn, const tls::Identity* identity) noexcept {
  Connection(server, conn, identity).run();
}

}  // namespace gort::http::detail
