// The two goroutines that move a connection's frames: its own, which reads, and a writer.
//
// Invariant: neither runs a handler, and each begins a new job every time round. So they are always
// in the first level, and no frame waits for a hog's turn.
// Not chosen: one goroutine for both. While it waited to write it would miss resets and bodies, and
// a client that writes before it reads would wait for it in turn.
#include "h2/connection.h"

#include <gort/internal/delay.h>

#include <new>

#include "h2/link.h"
#include "linger.h"

namespace gort::http::detail::h2 {
namespace {

using namespace std::chrono_literals;

// For the answer to our ping. Requests that come after that are refused, and can be sent again.
constexpr Clock::duration kWarningTime = 1s;
// For the GOAWAY that tells a client of its fault.
constexpr Clock::duration kLastWordTime = 100ms;

class Connection {
 public:
  Connection(ServerState& server, Transport& transport, Roster::Entry& entry,
             Clock::time_point graceEnds)
      : link_(server, transport, entry), graceEnds_(graceEnds) {}

  void run(EarlyInput early) {
    writer_.add(1);
    const auto write = [this] { writeFrames(), writer_.done(); };
    if (!link_.server.spawn(write, gort::detail::kShallowStack)) {
      writer_.done();
      throw std::bad_alloc();
    }
    std::optional<Clock::time_point> until = advance({early.block.data(), early.size});
    early = {};
    while (until) until = readFrames(*until);
    finish();
  }

 private:
  enum class Phase { kOpen, kWarned, kClosing };

  // Returns when to look again, or nothing at the end. The same for the next two.
  std::optional<Clock::time_point> readFrames(Clock::time_point until) noexcept try {
    const Result<> waited = link_.transport.waitReadable(until);
    if (waited.error() == std::errc::timed_out) return advance({});
    if (!waited) return std::nullopt;
    const Block block(kSmallestBlock);
    const auto size = link_.transport.tryRead({block.data(), block.size()});
    if (size.error() == std::errc::operation_would_block) return advance({});
    return size && *size > 0 ? advance({block.data(), *size}) : std::nullopt;
  } catch (const std::bad_alloc&) {
    link_.server.report(Problem::Source::kSystem, "dropped a connection: out of memory");
    outOfMemory_ = true;
    return std::nullopt;
  }

  std::optional<Clock::time_point> advance(std::string_view input) noexcept {
    const auto queued = gort::detail::takeSchedulingDelay();
    const std::lock_guard held(session_.lock);
    link_.clock.refresh();
    const auto now = link_.clock.now();
    if (!input.empty()) session_.receive(input, {now, queued});
    beginJob(now);
    link_.noteProgress();
    const auto until = keepTime(now);
    link_.flush();
    if (session_.isOver()) return std::nullopt;
    link_.run();  // last, so that it runs first and the writer has its replies too
    link_.flush();
    return until;
  }

  Clock::time_point keepTime(Clock::time_point now) noexcept {
    const ServerOptions& options = link_.server.options;
    Clock::time_point next = now + options.idleTimeout;
    const auto isDue = [&](Clock::time_point time) {
      if (time > now) next = std::min(next, time);
      return time <= now;
    };
    const auto headSince = session_.hasSettings() ? session_.headSince() : began_;
    if (headSince && isDue(*headSince + options.headerTimeout)) {
      session_.refuse(NGHTTP2_PROTOCOL_ERROR, "timed out waiting for a preface or a header block");
    }
    if (link_.idleSince && isDue(*link_.idleSince + options.idleTimeout)) link_.leaving = true;
    if (link_.server.roster.draining() && (session_.hasHadRequest() || isDue(graceEnds_))) {
      link_.leaving = true;
    }
    if (phase_ == Phase::kOpen && link_.leaving) {
      session_.warnOfGoAway();
      phase_ = Phase::kWarned;
      warningEnds_ = now + kWarningTime;
    }
    if (phase_ == Phase::kWarned && (session_.clientHasSeenWarning() || isDue(warningEnds_))) {
      session_.goAway();
      phase_ = Phase::kClosing;
    }
    return next;
  }

  void writeFrames() noexcept {
    std::unique_lock held(session_.lock);
    while (link_.wantsFlush || !readerHasEnded_) {
      beginJob();
      link_.writerWakes.wait(held, [this] { return link_.wantsFlush || readerHasEnded_; });
      if (session_.hasStreams() && !session_.output().full()) {
        held.unlock();
        yield();  // to those that are about to reply
        held.lock();
      }
      link_.wantsFlush = false;
      if (!session_.output().empty()) writeOnce(held);
      if (session_.isOver()) link_.transport.socket().wakeReader();
      link_.noteProgress();
    }
  }

  void writeOnce(std::unique_lock<Mutex>& held) noexcept {
    Output output = session_.takeOutput();
    link_.flush();  // there is room again
    link_.writing = true;
    link_.written += static_cast<std::int64_t>(output.size());
    held.unlock();
    if (!writeError_) writeError_ = output.sendTo(link_.transport).error();
    output = {};
    held.lock();
    link_.writing = false;
    if (writeError_) session_.end();
  }

  void finish() noexcept {
    ServerState& server = link_.server;
    net::Conn& socket = link_.transport.socket();
    std::unique_lock held(session_.lock);
    const bool graceful = session_.isOver() && session_.fault().empty();
    const bool dropsStreams = session_.hasStreams() && (outOfMemory_ || !session_.fault().empty());
    session_.end();
    readerHasEnded_ = true;
    link_.flush();
    link_.writerWakes.notifyOne();
    held.unlock();

    if (!session_.fault().empty() && !writer_.wait(kLastWordTime)) socket.close();
    writer_.wait();
    Result<> left = writeError_;
    if (left) left = link_.transport.shutdownWrite(graceful ? Deadline() : Clock::time_point());
    char sink[1024];
    if (left && session_.fault().empty()) left = linger(server, socket, sink);
    if (dropsStreams) {
      if (link_.entry.giveUp()) server.reportCut({.logged = true});  // by their exchanges
    } else if (left.error() == std::errc::timed_out) {
      if (const std::optional<Cut> cut = link_.entry.giveUp()) server.reportCut(*cut);
    }
    socket.close();
    reportFault();
    link_.runners.wait();
  }

  void reportFault() const noexcept try {
    if (session_.fault().empty()) return;
    link_.server.report(Problem::Source::kClient, "closed the HTTP/2 connection of " +
                                                      link_.transport.peer().toString() + ": " +
                                                      std::string(session_.fault()));
  } catch (const std::bad_alloc&) {  // losing a line is better than losing the server
  }

  Link link_;
  Session& session_ = link_.session;
  const Clock::time_point graceEnds_;
  const Clock::time_point began_ = Clock::now();
  Phase phase_ = Phase::kOpen;
  Clock::time_point warningEnds_;
  bool outOfMemory_ = false;
  WaitGroup writer_;
  bool readerHasEnded_ = false;  // under the lock
  std::error_code writeError_;   // the writer's, until it has ended
};

}  // namespace

[[gnu::noinline]] void serveConnection(ServerState& server, Transport& transport,
                                       Roster::Entry& entry, EarlyInput early,
                                       Clock::time_point graceEnds) noexcept try {
  Connection(server, transport, entry, graceEnds).run(std::move(early));
} catch (const std::bad_alloc&) {
  server.report(Problem::Source::kSystem, "dropped a connection: out of memory");
  if (const std::optional<Cut> cut = entry.giveUp()) server.reportCut(*cut);
}

}  // namespace gort::http::detail::h2
