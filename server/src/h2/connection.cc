// The two goroutines that move a connection's frames: its own, which reads, and a writer.
//
// Invariant: neither runs a handler, and each begins a new job every time round. So they are always
// in the first level, and no frame waits for a hog's turn.
// Not chosen: one goroutine for both. While it waited to write it would miss resets and bodies, and
// a client that writes before it reads would wait for it in turn.
#include "h2/connection.h"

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
             Clock::time_point graceEnds, RequestId firstId)
      : link_(server, transport, entry, firstId), graceEnds_(graceEnds) {}

  void run(EarlyInput early) {
    setLabel(link_.server.framing);
    writer_.add(1);
    const auto write = [this] { writeFrames(), writer_.done(); };
    if (!link_.server.spawn(write, gort::detail::kShallowStack)) {
      writer_.done();
      throw std::bad_alloc();
    }
    std::optional<Clock::time_point> until =
        advance({early.block.data(), early.size}, early.arrival);
    early = {};
    while (until) until = readFrames(*until);
    finish();
  }

 private:
  enum class State { kOpen, kWarned, kClosing };

  // Returns when to look again, or nothing at the end. The same for the next two.
  std::optional<Clock::time_point> readFrames(Clock::time_point until) noexcept try {
    ArrivalWatch::reset();
    const Result<> waited = link_.transport.waitReadable(until);
    if (waited.error() == std::errc::timed_out) return advance({}, {});
    if (!waited) return std::nullopt;
    const Block block(kSmallestBlock);
    ArrivalWatch watch(link_.transport.socket(), ArrivalWatch::Of::kLastBytes, Phase::kPoll);
    const auto size = link_.transport.tryRead({block.data(), block.size()});
    const Arrival arrival = watch.finish();
    if (size.error() == std::errc::operation_would_block) return advance({}, {});
    return size && *size > 0 ? advance({block.data(), *size}, arrival) : std::nullopt;
  } catch (const std::bad_alloc&) {
    link_.server.report(Problem::Source::kSystem, "dropped a connection: out of memory");
    outOfMemory_ = true;
    return std::nullopt;
  }

  std::optional<Clock::time_point> advance(std::string_view input,
                                           const Arrival& arrival) noexcept {
    const std::lock_guard held(session_.lock);
    link_.clock.refresh();
    const auto now = link_.clock.now();
    if (!input.empty()) session_.receive(input, arrival, now);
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
    if (state_ == State::kOpen && link_.leaving) {
      session_.warnOfGoAway();
      state_ = State::kWarned;
      warningEnds_ = now + kWarningTime;
    }
    if (state_ == State::kWarned && (session_.clientHasSeenWarning() || isDue(warningEnds_))) {
      session_.goAway();
      state_ = State::kClosing;
    }
    return next;
  }

  void writeFrames() noexcept {
    setLabel(link_.server.framing);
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

  [[gnu::noinline]] void writeOnce(std::unique_lock<Mutex>& held) noexcept {
    Output output = session_.takeOutput();
    Stream* ending = session_.takeEnding();
    link_.flush();  // there is room again
    link_.writing = true;
    link_.written += static_cast<std::int64_t>(output.size());
    held.unlock();
    const Nanos sentAt = send(std::exchange(output, {}));
    held.lock();
    session_.noteSent(ending, sentAt);
    link_.writing = false;
    if (writeError_) session_.end();
  }

  // Returns when its last byte left.
  Nanos send(const Output& output) noexcept {
    gort::detail::Timesheet sheet;
    sheet.begin(Phase::kRunning, 0);
    sheet.link();
    if (!writeError_) writeError_ = output.sendTo(link_.transport).error();
    sheet.unlink();
    return writeError_ || sheet.sentAt() == 0 ? gort::detail::nanotime() : sheet.sentAt();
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
    if (left && session_.fault().empty()) left = linger(server, socket, sink, Answers::kYes);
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
  State state_ = State::kOpen;
  Clock::time_point warningEnds_;
  bool outOfMemory_ = false;
  WaitGroup writer_;
  bool readerHasEnded_ = false;  // under the lock
  std::error_code writeError_;   // the writer's, until it has ended
};

}  // namespace

[[gnu::noinline]] void serveConnection(ServerState& server, Transport& transport,
                                       Roster::Entry& entry, EarlyInput early,
                                       Clock::time_point graceEnds, RequestId firstId) noexcept
    try {
  Connection(server, transport, entry, graceEnds, firstId).run(std::move(early));
} catch (const std::bad_alloc&) {
  server.report(Problem::Source::kSystem, "dropped a connection: out of memory");
  if (const std::optional<Cut> cut = entry.giveUp()) server.reportCut(*cut);
}

}  // namespace gort::http::detail::h2
