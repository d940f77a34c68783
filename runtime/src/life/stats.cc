#include "life/stats.h"

#include <mutex>

#include "sched/sched.h"

namespace gort::detail {
namespace {

constinit Lock finalLock;
constinit Stats finalStats;

std::string_view stateOf(const M& m) noexcept {
  switch (m.activity) {
    case Activity::kStarting:
    case Activity::kIdle:
    case Activity::kLocked:
      return "idle";
    case Activity::kPolling:
      return "polling";
    case Activity::kHeld:
      return "held";
    default:
      break;
  }
  constexpr std::string_view kModes[] = {"runtime", "user", "syscall", "lost"};
  return m.spinning ? "spinning" : kModes[static_cast<int>(m.ownership.look().mode())];
}

std::uint64_t goroutineOf(const M* m) noexcept {
  const G* g = m != nullptr ? m->g.get() : nullptr;
  return g != nullptr ? g->id.get() : 0;
}

std::size_t queuedIn(const P& p, Level level) noexcept {
  return p.rings[level].size() + (p.runnext.load() != nullptr && p.runnextLevel == level ? 1 : 0);
}

Snapshot::Proc describe(const P& p, std::vector<std::uint64_t> next) noexcept {
  const M* m = p.m;
  const G* g = m != nullptr ? m->g.get() : nullptr;
  const bool inSyscall = m != nullptr && m->ownership.look().mode() == Mode::kSyscall;
  std::size_t queued = 0;
  for (Level level = 0; level < kLevels; ++level) queued += queuedIn(p, level);
  return {.id = p.id,
          .state = m == nullptr ? "idle"
                   : inSyscall  ? "syscall"
                                : "running",
          .thread = m != nullptr ? m->id : -1,
          .goroutine = g != nullptr ? g->id.get() : 0,
          .queued = queued,
          .timers = p.timers.size(),
          .dispatches = p.counters.dispatches,
          .next = std::move(next),
          .label = g != nullptr ? g->label.get() : Label(),
          .level = g != nullptr ? p.slice.choice().level : 0};
}

constexpr std::size_t kNextShown = 16;

// `into` has room for them.
void listNext(const P& p, std::vector<std::uint64_t>& into) noexcept {
  const auto add = [&into](const G* g) {
    if (g != nullptr && into.size() < kNextShown) into.push_back(g->id);
  };
  add(p.runnext.load());
  for (const auto& ring : p.rings) ring.peek(kNextShown, add);
}

void describeLevels(const Sched& sched, Snapshot& into) noexcept {
  for (Level level = 0; level < kLevels; ++level) {
    std::size_t waiting = sched.global.size(level);
    into.globalQueue += waiting;
    for (const auto& p : sched.allPs()) waiting += queuedIn(*p, level);
    into.levels[level] = {.from = std::chrono::nanoseconds(sched.policy.slices.startOf(level)),
                          .waiting = waiting,
                          .paused = (sched.pacing.paused() & bit(level)) != 0};
  }
  into.cpuQuota = sched.pacing.quota();
}

Snapshot::States statesOf(const Snapshot& now) noexcept {
  Snapshot::States states{.runnable = now.globalQueue};
  for (const Snapshot::Proc& p : now.procs) {
    states.runnable += p.queued;
    if (p.state == "running" && p.goroutine != 0) ++states.running;
  }
  for (const Snapshot::Thread& m : now.threads) {
    if (m.state == "syscall" || m.state == "lost") ++states.blocked;
  }
  const std::uint64_t active = states.running + states.runnable + states.blocked;
  states.waiting = now.stats.goroutines - std::min(active, now.stats.goroutines);
  return states;
}

}  // namespace

Stats statsOf(const Sched& sched) noexcept {
  Stats stats{.procs = sched.procs, .threads = sched.threads};
  std::uint64_t exits = 0;
  for (const auto& p : sched.allPs()) exits += p->counters.exits;
  for (const auto& p : sched.allPs()) {
    const Counters& counters = p->counters;
    stats.spawns += counters.spawns;
    stats.dispatches += counters.dispatches;
    stats.steals += counters.steals;
    stats.netpollParks += counters.netpollParks;
    stats.switches += counters.switches;
    stats.holds += counters.holds;
    stats.syscalls += counters.syscalls;
    p->delays.addTo(stats.schedulingDelay);
  }
  stats.spawns += sched.outsideSpawns.load();
  stats.goroutines = stats.spawns - std::min(exits, stats.spawns);
  stats.signals = sched.signals;
  stats.handoffs = sched.handoffs;
  stats.threadsStarted = sched.threadsStarted;
  stats.stacksTrimmed = sched.stacksTrimmed;
  stats.sysmonLooks = sched.sysmonLooks;
  stats.quotaPauses = sched.pacing.pauses();
  return stats;
}

void keepFinalStats(const Stats& stats) noexcept {
  const std::lock_guard held(finalLock);
  finalStats = stats;
}

}  // namespace gort::detail

namespace gort {

using namespace detail;

Stats stats() {
  const Section section(MayMove::kNo);
  const Visit visit;
  if (visit.sched() != nullptr) return statsOf(*visit.sched());
  const std::lock_guard held(finalLock);
  return finalStats;
}

Snapshot snapshot() {
  Snapshot result;
  // The vectors grow outside the Visit, since the allocator may be slow to come by.
  for (;;) {
    result.stats = stats();
    result.procs.reserve(result.stats.procs);
    result.threads.reserve(result.stats.threads + kMaxSpareMs);
    std::vector<std::vector<std::uint64_t>> next(result.stats.procs);
    for (auto& ids : next) ids.reserve(kNextShown);

    const Section section(MayMove::kNo);
    const Visit visit;
    const Sched* sched = visit.sched();
    if (sched == nullptr) return result;
    const std::size_t procs = sched->procs;
    if (procs != next.size() || procs > sched->allPs().size()) continue;
    for (const auto& p : sched->allPs().first(procs)) {
      listNext(*p, next[p->id]);
      result.procs.push_back(describe(*p, std::move(next[p->id])));
    }
    for (const M* m = sched->allMs.load(); m != nullptr; m = m->nextOfAll) {
      if (m->activity == Activity::kGone) continue;
      if (result.threads.size() == result.threads.capacity()) break;
      const P* p = m->p;
      result.threads.push_back({m->id, m->tid, stateOf(*m), p ? p->id : -1, goroutineOf(m)});
    }
    std::ranges::reverse(result.threads);
    describeLevels(*sched, result);
    result.states = statesOf(result);
    result.preempt = sched->policy.preempt;
    result.handoff = sched->policy.handoff;
    return result;
  }
}

}  // namespace gort
