#include "probe.h"

#include <algorithm>
#include <vector>

#include "connection.h"
#include "dial.h"
#include "event_loop.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

/// Keeps one connection, so that a handshake is timed only if the server asks for one each time.
class Prober {
 public:
  struct Reply {
    Duration took{};
    std::string error;  ///< Empty if it was good.
  };

  explicit Prober(const Options& options)
      : foothold_(openConnections(options.urls.front(), 1)),
        patience_(std::max<Duration>(options.timeout, 1s)) {
    connection_.emplace(std::move(foothold_.sockets.front()), true, loop_);
  }

  /// Waits: until `by`, or for as long as --timeout allows if that is sooner.
  Reply ask(const Request& request, Instant by = Instant::max()) {
    const Instant start = Clock::now();
    by = std::min(by, start + patience_);
    Outcome outcome = exchange(request, by);
    if (outcome.stale) outcome = exchange(request, by);
    return {Clock::now() - start, outcome.error};
  }

  void pause(Duration span) {
    connection_.reset();  // or the server's close would wake every wait
    const Instant until = Clock::now() + span;
    while (Clock::now() < until && !interrupted()) loop_.wait(until);
  }

  bool interrupted() const { return loop_.interrupted(); }

 private:
  Outcome exchange(const Request& request, Instant by) {
    if (!connection_) {
      Dialed dialed = dial(foothold_.endpoint);
      if (dialed.error != 0) return {.error = std::generic_category().message(dialed.error)};
      connection_.emplace(std::move(dialed.socket), false, loop_);
    }
    connection_->send({.number = asked_++}, request);
    std::optional<Outcome> outcome;
    while (!outcome && Clock::now() < by && !interrupted()) {
      for (const epoll_event& event : loop_.wait(by)) {
        outcome = connection_->onReady(event.events, scratch_);
      }
    }
    if (!outcome || !outcome->reusable) connection_.reset();
    return outcome.value_or(Outcome{.error = "no answer within --timeout"});
  }

  Foothold foothold_;
  Duration patience_;
  EventLoop loop_;
  std::optional<Connection> connection_;
  std::vector<char> scratch_ = std::vector<char>(Connection::kScratchSize);
  std::uint64_t asked_ = 0;
};

void measureBaseTime(Prober& prober, Target& target) {
  constexpr int kProbes = 15;
  const Instant enough = Clock::now() + 1s;
  std::vector<Duration> times;
  std::string fault;
  for (int i = 0; i < kProbes && Clock::now() < enough; ++i) {
    const auto [took, error] = prober.ask(target.request);
    if (prober.interrupted()) return;
    if (error.empty()) {
      times.push_back(took);
    } else {
      fault = error;
    }
  }
  std::ranges::sort(times);
  if (times.empty()) {
    target.baseFault = fault;
  } else {
    target.base = times[(times.size() - 1) / 2];
  }
}

}  // namespace

bool measureBaseTimes(const Options& options, std::span<Target> targets) {
  Prober prober(options);
  for (Target& target : targets) {
    measureBaseTime(prober, target);
    if (prober.interrupted()) return false;
  }
  return true;
}

Recovery awaitRecovery(const Options& options, std::span<const Target> targets) {
  Prober prober(options);
  const Instant by = Clock::now() + 30s;
  const auto isQuick = [&](const Target& target) {
    const auto [took, error] = prober.ask(target.request, by);
    // The allowance is for a new connection, and for a server that has gone to sleep.
    return error.empty() && took <= 2 * target.base.value_or(0s) + 10ms;
  };
  while (Clock::now() < by) {
    if (std::ranges::all_of(targets, isQuick)) return Recovery::kIdle;
    prober.pause(100ms);
    if (prober.interrupted()) return Recovery::kInterrupted;
  }
  return Recovery::kStillBusy;
}

}  // namespace gort::load
