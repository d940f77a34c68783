// The open loop: a request goes out when it is due, on a new connection if all are busy.
//
// Invariant: a request is timed from its planned send, whatever delays it on this side.
// Not chosen: pipelining on a busy connection, where one slow reply holds up the ones behind it.
#include "generator.h"

#include <algorithm>

#include "event_loop.h"
#include "mix.h"
#include "pool.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

class Generator {
 public:
  Generator(const Options& options, std::span<const Target> targets, const Pace& pace,
            std::size_t cap, Foothold foothold)
      : options_(options),
        targets_(targets),
        schedule_(pace),
        mix_(options.weights, pace.seed),
        pool_(std::move(foothold), options.http2, loop_),
        results_(blankResults(targets, pace.rate)) {
    results_.connectionCap = cap;
    results_.series = Series(pace.duration, options.interval);
  }

  Run run(Duration linger, const OnProgress& onProgress) && {
    pause();
    if (!loop_.interrupted()) sendAll(onProgress);
    results_.interrupted = loop_.interrupted();
    if (results_.interrupted) results_.series.endAt(results_.elapsed);
    results_.connectionsOpened = pool_.opened();
    results_.peakConnections = pool_.peak();
    drain(Clock::now() + linger);
    return {std::move(results_), pool_.isOwedReplies(), loop_.interrupted()};
  }

 private:
  void pause() {
    const Instant until = Clock::now() + options_.delay;
    do {
      for (const epoll_event& event : loop_.wait(until)) onReady(event.data.fd);
    } while (Clock::now() < until && !loop_.interrupted());
  }

  void sendAll(const OnProgress& onProgress) {
    start_ = Clock::now();
    const Instant end = start_ + options_.pace.duration + options_.timeout;
    Instant nextProgress = start_ + 1s;
    for (Instant now = start_; now < end && !finished(); now = Clock::now()) {
      sendDue();
      if (now >= nextProgress) {
        results_.elapsed = now - start_;
        onProgress(results_);
        nextProgress = start_ + std::chrono::floor<std::chrono::seconds>(now - start_) + 1s;
      }
      if (finished()) break;
      Instant wake = std::min(end, nextProgress);
      // Waking from sleep takes tens of microseconds, so wake early and poll until the send.
      if (!schedule_.done() && !atCap()) wake = std::min(wake, nextDue() - options_.spin);
      for (const epoll_event& event : loop_.wait(wake)) onReady(event.data.fd);
      if (loop_.interrupted()) break;
    }
    giveUp();
  }

  void drain(Instant until) {
    pool_.closeIdle();
    while (pool_.isOwedReplies() && Clock::now() < until && !loop_.interrupted()) {
      for (const epoll_event& event : loop_.wait(until)) pool_.onReady(event.data.fd);
    }
  }

  Instant nextDue() const { return start_ + schedule_.due(); }
  bool finished() const { return schedule_.done() && !pool_.isOwedReplies(); }
  bool atCap() const { return !pool_.hasRoom() && pool_.size() >= results_.connectionCap; }
  Interval& intervalOf(Instant planned) { return results_.series.at(planned - start_); }

  /// Sends only a few at once, so that a generator that is behind still reads its replies.
  void sendDue() {
    constexpr int kBurst = 16;
    for (int i = 0; i < kBurst && !schedule_.done() && !atCap(); ++i) {
      const Instant now = Clock::now();
      if (now < nextDue()) return;
      const Ticket ticket{schedule_.number(), mix_.pick(), nextDue(), now};
      send(ticket);
      results_.countSent(ticket.url);
      if (ticket.planned < lastAtCap_) {
        ++results_.heldBack;
      } else {
        results_.lateness.record(now - ticket.planned);
      }
      schedule_.advance();
    }
  }

  void send(const Ticket& ticket) {
    const int error = pool_.send(ticket, targets_[ticket.url].request);
    if (error == EADDRNOTAVAIL || error == EMFILE || error == ENFILE) ++results_.ownErrors;
    if (error != 0) noteError(ticket, std::generic_category().message(error));
  }

  void onReady(int fd) {
    const bool wasAtCap = atCap();
    const std::span<const Outcome> outcomes = pool_.onReady(fd);
    if (outcomes.empty()) return;
    const Instant now = Clock::now();
    if (wasAtCap) lastAtCap_ = now;
    for (const Outcome& outcome : outcomes) settle(outcome, now);
  }

  void settle(const Outcome& outcome, Instant now) {
    Ticket ticket = outcome.ticket;
    if (outcome.status != 0) ++results_.statuses[outcome.status];
    if (outcome.stale && !std::exchange(ticket.resent, true)) {
      ++results_.resent;
      send(ticket);
    } else if (outcome.error.empty()) {
      results_.countAnswer(ticket.url, now - ticket.planned, now - ticket.sent);
      Interval& interval = intervalOf(ticket.planned);
      ++interval.answered;
      interval.latency.record(now - ticket.planned);
    } else {
      noteError(ticket, outcome.error);
    }
  }

  void noteError(const Ticket& ticket, const std::string& cause) {
    results_.countError(ticket.url, cause);
    ++intervalOf(ticket.planned).errors;
  }

  void noteUnanswered(Instant planned, Instant now) {
    Interval& interval = intervalOf(planned);
    ++interval.unanswered;
    interval.latency.recordBehind(now - planned);
  }

  void giveUp() {
    const Instant now = Clock::now();
    results_.elapsed = now - start_;
    for (const Ticket& ticket : pool_.owed()) {
      results_.countUnanswered(ticket.url, now - ticket.planned, now - ticket.sent);
      noteUnanswered(ticket.planned, now);
    }
    for (; !schedule_.done() && nextDue() <= now; schedule_.advance()) {
      if (atCap() || nextDue() < lastAtCap_) {
        ++results_.heldBack;
      } else {
        results_.lateness.record(now - nextDue());
      }
      results_.countUnsent(mix_.pick(), now - nextDue());
      noteUnanswered(nextDue(), now);
    }
  }

  const Options& options_;
  std::span<const Target> targets_;
  Schedule schedule_;
  Mix mix_;
  EventLoop loop_;
  Pool pool_;
  Results results_;
  Instant start_;
  Instant lastAtCap_;
};

}  // namespace

Results blankResults(std::span<const Target> targets, double rate) {
  Results results;
  results.rate = rate;
  for (const Target& target : targets) results.urls.emplace_back().base = target.base;
  return results;
}

Run generateLoad(const Options& options, std::span<const Target> targets, double rate,
                 Duration linger, const OnProgress& onProgress) {
  Pace pace = options.pace;
  pace.rate = rate;
  const std::size_t cap = makeRoomFor(options.maxConnections);
  Foothold foothold = openConnections(options, std::min(options.connections, cap));
  return Generator(options, targets, pace, cap, std::move(foothold)).run(linger, onProgress);
}

}  // namespace gort::load
