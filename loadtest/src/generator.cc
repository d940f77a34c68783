// The open loop: a request goes out when it is due, on a new connection if all are busy.
//
// Invariant: a request is timed from its planned send, whatever delays it on this side.
// Not chosen: pipelining on a busy connection, where one slow reply holds up the ones behind it.
#include "generator.h"

#include <algorithm>
#include <thread>
#include <unordered_map>
#include <vector>

#include "connection.h"
#include "dial.h"
#include "event_loop.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

class Generator {
 public:
  Generator(const Options& options, const Request& request, std::size_t cap, Foothold foothold)
      : options_(options),
        request_(request),
        endpoint_(foothold.endpoint),
        schedule_(options.pace) {
    results_.connectionCap = cap;
    connections_.reserve(cap);
    for (Fd& socket : foothold.sockets) idle_.push_back(&adopt(std::move(socket), true));
  }

  Results run(const std::function<void(const Results&)>& onProgress) && {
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
    return std::move(results_);
  }

 private:
  Instant nextDue() const { return start_ + schedule_.due(); }
  bool finished() const { return schedule_.done() && idle_.size() == connections_.size(); }
  bool atCap() const { return idle_.empty() && connections_.size() >= results_.connectionCap; }

  /// Sends only a few at once, so that a generator that is behind still reads its replies.
  void sendDue() {
    constexpr int kBurst = 16;
    for (int i = 0; i < kBurst && !schedule_.done() && !atCap(); ++i) {
      const Ticket ticket{schedule_.number(), nextDue()};
      const Instant now = Clock::now();
      if (now < ticket.planned) return;
      send(ticket);
      ++results_.sent;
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
    idle_.back()->send(ticket);  // the most recent is the least likely to have timed out
    idle_.pop_back();
  }

  void sendOnNewConnection(const Ticket& ticket) {
    Dialed dialed = dial(endpoint_);
    if (dialed.error != 0)
      return results_.countError(std::generic_category().message(dialed.error));
    adopt(std::move(dialed.socket), false).send(ticket);
  }

  Connection& adopt(Fd socket, bool idle) {
    const int fd = socket.get();
    const auto entry = connections_.try_emplace(fd, std::move(socket), idle, request_, loop_).first;
    ++results_.connectionsOpened;
    results_.peakConnections = std::max(results_.peakConnections, connections_.size());
    return entry->second;
  }

  void onReady(int fd, std::uint32_t events) {
    Connection& connection = connections_.at(fd);
    if (!connection.busy()) {  // the server closed it, or spoke out of turn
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
      results_.countAnswer(now - ticket.planned);
    } else {
      results_.countError(outcome.error);
    }
  }

  void giveUp() {
    const Instant now = Clock::now();
    results_.elapsed = now - start_;
    results_.interrupted = loop_.interrupted();
    for (const auto& [fd, connection] : connections_) {
      if (connection.busy()) results_.countUnanswered(now - connection.ticket().planned);
    }
    for (; !schedule_.done() && nextDue() <= now; schedule_.advance()) {
      ++results_.unsent;
      if (atCap() || nextDue() < lastAtCap_) {
        ++results_.heldBack;
      } else {
        results_.lateness.record(now - nextDue());
      }
      results_.countUnanswered(now - nextDue());
    }
  }

  const Options& options_;
  const Request& request_;
  Endpoint endpoint_;
  Schedule schedule_;
  EventLoop loop_;
  Results results_;
  std::unordered_map<int, Connection> connections_;
  std::vector<Connection*> idle_;
  std::vector<char> scratch_ = std::vector<char>(std::size_t{256} * 1024);
  Instant start_;
  Instant lastAtCap_;
};

}  // namespace

Results generateLoad(const Options& options, const Request& request,
                     const std::function<void(const Results&)>& onProgress) {
  const std::size_t cap = makeRoomFor(options.maxConnections);
  Foothold foothold = openConnections(options.request.url, std::min(options.connections, cap));
  std::this_thread::sleep_for(options.delay);
  return Generator(options, request, cap, std::move(foothold)).run(onProgress);
}

}  // namespace gort::load
