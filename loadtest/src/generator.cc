// The open loop: a request goes out when it is due, on a new connection if all are busy.
//
// Invariant: a request is timed from its planned send, whatever delays it on this side.
// Not chosen: pipelining on a busy connection, where one slow reply holds up the ones behind it.
#include "generator.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "connection.h"
#include "dial.h"
#include "event_loop.h"
#include "mix.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

class Generator {
 public:
  Generator(const Options& options, std::span<const Target> targets, const Pace& pace,
            std::size_t cap, Foothold foothold)
      : options_(options),
        targets_(targets),
        endpoint_(foothold.endpoint),
        schedule_(pace),
        mix_(options.weights, pace.seed),
        results_(blankResults(targets, pace.rate)) {
    results_.connectionCap = cap;
    connections_.reserve(cap);
    for (Fd& socket : foothold.sockets) idle_.push_back(&adopt(std::move(socket), true));
  }

  Run run(Duration linger, const OnProgress& onProgress) && {
    pause();
    if (!loop_.interrupted()) sendAll(onProgress);
    results_.interrupted = loop_.interrupted();
    drain(Clock::now() + linger);
    return {std::move(results_), !connections_.empty(), loop_.interrupted()};
  }

 private:
  void pause() {
    const Instant until = Clock::now() + options_.delay;
    do {
      for (const epoll_event& event : loop_.wait(until)) onReady(event.data.fd, event.events);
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
      for (const epoll_event& event : loop_.wait(wake)) onReady(event.data.fd, event.events);
      if (loop_.interrupted()) break;
    }
    giveUp();
  }

  /// Leaves only the connections whose replies have not come by `until`.
  void drain(Instant until) {
    idle_.clear();
    std::erase_if(connections_, [](const auto& entry) { return !entry.second.busy(); });
    while (!connections_.empty() && Clock::now() < until && !loop_.interrupted()) {
      for (const epoll_event& event : loop_.wait(until)) {
        const int fd = event.data.fd;
        if (connections_.at(fd).onReady(event.events, scratch_)) connections_.erase(fd);
      }
    }
  }

  Instant nextDue() const { return start_ + schedule_.due(); }
  bool finished() const { return schedule_.done() && idle_.size() == connections_.size(); }
  bool atCap() const { return idle_.empty() && connections_.size() >= results_.connectionCap; }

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
    if (idle_.empty()) return sendOnNewConnection(ticket);
    // The most recent is the least likely to have timed out.
    idle_.back()->send(ticket, targets_[ticket.url].request);
    idle_.pop_back();
  }

  void sendOnNewConnection(const Ticket& ticket) {
    Dialed dialed = dial(endpoint_);
    if (const int error = dialed.error; error != 0) {
      if (error == EADDRNOTAVAIL || error == EMFILE || error == ENFILE) ++results_.ownErrors;
      return results_.countError(ticket.url, std::generic_category().message(error));
    }
    adopt(std::move(dialed.socket), false).send(ticket, targets_[ticket.url].request);
  }

  Connection& adopt(Fd socket, bool idle) {
    const int fd = socket.get();
    const auto entry = connections_.try_emplace(fd, std::move(socket), idle, loop_).first;
    ++results_.connectionsOpened;
    results_.peakConnections = std::max(results_.peakConnections, connections_.size());
    return entry->second;
  }

  void onReady(int fd, std::uint32_t events) {
    Connection& connection = connections_.at(fd);
    if (!connection.busy()) {  // the server closed it, or sent bytes unasked
      std::erase(idle_, &connection);
      connections_.erase(fd);
      return;
    }
    const std::optional<Outcome> outcome = connection.onReady(events, scratch_);
    if (!outcome) return;
    const Instant now = Clock::now();
    const Ticket ticket = connection.ticket();
    if (atCap()) lastAtCap_ = now;
    if (outcome->reusable) {
      idle_.push_back(&connection);
    } else {
      connections_.erase(fd);
    }
    settle(ticket, *outcome, now);
  }

  void settle(const Ticket& ticket, const Outcome& outcome, Instant now) {
    if (outcome.status != 0) ++results_.statuses[outcome.status];
    if (outcome.stale) {
      ++results_.resent;
      sendOnNewConnection(ticket);  // which cannot be stale, so this happens once at most
    } else if (outcome.error.empty()) {
      results_.countAnswer(ticket.url, now - ticket.planned, now - ticket.sent);
    } else {
      results_.countError(ticket.url, outcome.error);
    }
  }

  void giveUp() {
    const Instant now = Clock::now();
    results_.elapsed = now - start_;
    for (const auto& [fd, connection] : connections_) {
      const Ticket& ticket = connection.ticket();
      if (!connection.busy()) continue;
      results_.countUnanswered(ticket.url, now - ticket.planned, now - ticket.sent);
    }
    for (; !schedule_.done() && nextDue() <= now; schedule_.advance()) {
      if (atCap() || nextDue() < lastAtCap_) {
        ++results_.heldBack;
      } else {
        results_.lateness.record(now - nextDue());
      }
      results_.countUnsent(mix_.pick(), now - nextDue());
    }
  }

  const Options& options_;
  std::span<const Target> targets_;
  Endpoint endpoint_;
  Schedule schedule_;
  Mix mix_;
  EventLoop loop_;
  Results results_;
  std::unordered_map<int, Connection> connections_;
  std::vector<Connection*> idle_;
  std::vector<char> scratch_ = std::vector<char>(Connection::kScratchSize);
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
  Foothold foothold = openConnections(options.urls.front(), std::min(options.connections, cap));
  return Generator(options, targets, pace, cap, std::move(foothold)).run(linger, onProgress);
}

}  // namespace gort::load
