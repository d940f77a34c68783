#include "policy/simulator.h"

#include <cmath>
#include <deque>
#include <optional>
#include <random>
#include <utility>

namespace gort::detail::sim {
namespace {

constexpr Nanos kSwitchCost = 25 * kMicro;
constexpr Slices kDefaults{200 * kMicro, 10 * kMilli};
constexpr Slices kKernel{700 * kMicro, 700 * kMicro};

struct Request {
  std::size_t stream = 0;
  Nanos left = 0;
  Nanos born = 0;
  Job job;
};

struct Proc {
  std::optional<Request> request;
  Turn turn{.choice = {0, 0}};
  Nanos ran = 0;
  Nanos overhead = 0;  // of a switch, still to be spent
  Shares shares;
};

class Simulator {
 public:
  explicit Simulator(const Scenario& scenario)
      : scenario_(scenario),
        slices_(scenario.likeThreads ? kKernel : kDefaults),
        random_(scenario.seed),
        procs_(scenario.procs),
        pacer_(scenario.quota, 0, 0) {
    outcome_.streams.resize(scenario.streams.size());
    for (const Stream& stream : scenario.streams) arrivals_.push_back(stream.from);
    // The pacer must not know where the kernel's periods begin.
    if (scenario.quota.time != 0) periodEnd_ = scenario.quota.period * 37 / 100;
  }

  Outcome run() {
    while (now_ < scenario_.length) {
      admit();
      if (!frozen()) schedule();
      advance(std::max<Nanos>(untilNextEvent(), 1));
    }
    for (auto& stream : outcome_.streams) std::ranges::sort(stream.latencies);
    return outcome_;
  }

 private:
  bool frozen() const { return scenario_.quota.time != 0 && inPeriod_ >= scenario_.quota.time; }
  Nanos step() const {
    return scenario_.quota.time != 0 && scenario_.paces ? pacer_.step(scenario_.procs) : kNever;
  }

  Levels waiting() const {
    Levels levels = 0;
    for (Level level = 0; level < kLevels; ++level)
      levels |= queues_[level].empty() ? 0 : bit(level);
    return levels;
  }

  void arrive(std::size_t stream) {
    queues_[0].push_back({stream, scenario_.streams[stream].work, now_});
  }

  void admit() {
    for (std::size_t i = 0; i < arrivals_.size(); ++i) {
      const Stream& stream = scenario_.streams[i];
      for (Nanos& at = arrivals_[i]; at <= now_;) {
        for (int client = 0; client < std::max(stream.clients, 1); ++client) arrive(i);
        const double uniform = (static_cast<double>(random_()) + 0.5) / 0x1p32;
        at = stream.clients > 0 ? kNever
                                : at + std::llround(-std::log(uniform) * 1e9 / stream.perSecond);
      }
    }
    if (now_ >= pause_.until) pause_ = {};
  }

  Choice choose(Proc& p, Levels running) {
    const auto jobsIn = [this](Level level) { return std::ssize(queues_[level]); };
    p.shares.charge(p.turn.choice, std::exchange(p.ran, 0), waiting(), jobsIn, slices_);
    if (step() != kNever) pause_ = pacer_.decide(now_, outcome_.used, slices_);
    return p.shares.choose(waiting() | running, pause_.levels, slices_);
  }

  void begin(Proc& p, Choice choice) {
    Request& request = *p.request;
    p.turn = planTurn(request.job, choice, p.shares, {.slices = slices_});
  }

  void pick(Proc& p) {
    const Choice choice = choose(p, 0);
    if (choice.level == kLevels) return;
    p.request = queues_[choice.level].front();
    queues_[choice.level].pop_front();
    begin(p, choice);
  }

  void preempt(Proc& p) {
    Request& request = *p.request;
    if (!scenario_.likeThreads) request.job.charge(p.ran, slices_);
    const Level level = request.job.level;
    const bool front = keepRestOfTurn(request.job, p.turn, p.ran, level, slices_);
    p.overhead += scenario_.likeThreads ? kSwitchCost / 5 : kSwitchCost;
    const Choice choice = choose(p, bit(level));
    if (choice.level == level && (front || queues_[level].empty())) return begin(p, choice);
    front ? queues_[level].push_front(request) : queues_[level].push_back(request);
    p.request.reset();
    pick(p);
  }

  Nanos allowed(const Proc& p) const {
    return std::min(p.turn.allowed(waiting() & ~pause_.levels, slices_), step());
  }

  void schedule() {
    std::vector<Proc*> busy;
    for (Proc& p : procs_) {
      if (!p.request) pick(p);
      if (p.request) busy.push_back(&p);
    }
    std::ranges::sort(busy, std::greater(),
                      [&](Proc* p) { return p->turn.seniority(p->ran, slices_); });
    for (Proc* p : busy) {
      if (p->ran >= allowed(*p)) preempt(*p);
    }
  }

  Nanos untilNextEvent() const {
    Nanos at = std::min({scenario_.length, periodEnd_, std::ranges::min(arrivals_)});
    if (frozen()) return at - now_;
    if (pause_.levels != 0) at = std::min(at, pause_.until);
    Nanos time = at - now_;
    if (scenario_.quota.time != 0)
      time = std::min(time, (scenario_.quota.time - inPeriod_) / scenario_.procs);
    for (const Proc& p : procs_) {
      if (p.overhead > 0) {
        time = std::min(time, p.overhead);
      } else if (p.request) {
        time = std::min({time, p.request->left, allowed(p) - p.ran});
      }
    }
    return time;
  }

  void compute(Proc& p, Nanos time) {
    if (p.overhead == 0 && !p.request) return p.shares.rest(time, slices_);
    inPeriod_ += time;
    outcome_.used += time;
    if (p.overhead > 0) return void(p.overhead -= time);
    Request& request = *p.request;
    Outcome::OfStream& stream = outcome_.streams[request.stream];
    p.ran += time;
    stream.cpu += time;
    if ((request.left -= time) > 0) return;
    stream.latencies.push_back(now_ - request.born);
    if (scenario_.streams[request.stream].clients > 0) arrive(request.stream);
    p.request.reset();
  }

  void advance(Nanos time) {
    now_ += time;
    if (!frozen()) {
      for (Proc& p : procs_) compute(p, time);
      inPeriod_ += std::llround(scenario_.neighbours * static_cast<double>(time));
    }
    if (now_ >= periodEnd_) {
      outcome_.throttles += frozen() ? 1 : 0;
      inPeriod_ = 0;
      periodEnd_ += scenario_.quota.period;
    }
    if (now_ >= learnAt_) {
      learnAt_ += kSecond;
      pacer_.learn(std::exchange(throttlesSeen_, outcome_.throttles) != outcome_.throttles);
    }
  }

  const Scenario& scenario_;
  const Slices slices_;
  std::mt19937 random_;
  std::vector<Proc> procs_;
  std::array<std::deque<Request>, kLevels> queues_;
  std::vector<Nanos> arrivals_;
  Nanos now_ = 0;
  Outcome outcome_;

  Pacer pacer_;
  Pacer::Pause pause_;
  Nanos periodEnd_ = kNever;
  Nanos inPeriod_ = 0;
  Nanos learnAt_ = kSecond;
  int throttlesSeen_ = 0;
};

}  // namespace

Nanos Outcome::OfStream::percentile(double percent) const {
  return latencies.at(
      static_cast<std::size_t>(static_cast<double>(latencies.size() - 1) * percent / 100));
}

Outcome simulate(const Scenario& scenario) { return Simulator(scenario).run(); }

}  // namespace gort::detail::sim
