#include "probe.h"

#include <algorithm>
#include <vector>

#include "pool.h"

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
      : foothold_(openConnections(options, 1)),
        http2_(options.http2),
        patience_(std::max<Duration>(options.timeout, 1s)),
        pool_(std::in_place, Foothold{foothold_.endpoint, std::move(foothold_.channels)}, http2_,
              loop_) {}

  /// Waits: until `by`, or for as long as --timeout allows if that is sooner.
  Reply ask(const Request& request, Instant by = Instant::max()) {
    const Instant start = Clock::now();
    by = std::min(by, start + patience_);
    Outcome outcome = exchange(request, by);
    if (outcome.stale) outcome = exchange(request, by);
    return {Clock::now() - start, outcome.error};
  }

  void pause(Duration span) {
    startOver();  // or the server's close would wake every wait
    const Instant until = Clock::now() + span;
    while (Clock::now() < until && !interrupted()) loop_.wait(until);
  }

  bool interrupted() const { return loop_.interrupted(); }

 private:
  void startOver() { pool_.emplace(Foothold{foothold_.endpoint}, http2_, loop_); }

  Outcome exchange(const Request& request, Instant by) {
    if (const int error = pool_->send({.number = asked_++}, request)) {
      return {.error = std::generic_category().message(error)};
    }
    while (Clock::now() < by && !interrupted()) {
      for (const epoll_event& event : loop_.wait(by)) {
        if (const auto outcomes = pool_->onReady(event.data.fd); !outcomes.empty())
          return outcomes[0];
      }
    }
    startOver();
    return {.error = "no answer within --timeout"};
  }

  Foothold foothold_;
  bool http2_;
  Duration patience_;
  EventLoop loop_;
  std::optional<Pool> pool_;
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
