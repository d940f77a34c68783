#include "trace/stats.h"

#include <gort/internal/section.h>

namespace gort::detail {
namespace {

constinit Lock finalLock;
constinit Stats finalStats GORT_GUARDED_BY(finalLock);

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
  return m.spinning ? "spinning" : kModes[static_cast<int>(m.ownership.sample().mode())];
}

std::uint64_t goroutineOf(const M* m) noexcept {
  const G* g = m != nullptr ? m->g.get() : nullptr;
  return g != nullptr ? g->origin.id.get() : 0;
}

std::size_t queuedIn(const P& p, Level level) noexcept {
  return p.queue.ring(level).size() +
         (p.queue.next() != nullptr && p.queue.nextLevel() == level ? 1 : 0);
}

Snapshot::Proc describe(const P& p, std::vector<std::uint64_t> next) noexcept {
  const M* m = p.m;
  const G* g = m != nullptr ? m->g.get() : nullptr;
  const bool inSyscall = m != nullptr && m->ownership.sample().mode() == Mode::kSyscall;
  std::size_t queued = 0;
  for (Level level = 0; level < kLevels; ++level) queued += queuedIn(p, level);
  return {.id = p.id,
          .state = m == nullptr ? "idle"
                   : inSyscall  ? "syscall"
                                : "running",
          .thread = m != nullptr ? m->id : -1,
          .goroutine = g != nullptr ? g->origin.id.get() : 0,
          .queued = queued,
          .timers = p.timers.size(),
          .dispatches = p.counters.dispatches,
          .next = std::move(next),
          .label = g != nullptr ? g->label.get() : Label(),
          .level = g != nullptr ? p.turn.choice().level : 0};
}

constexpr std::size_t kNextShown = 16;

// `into` has room for them.
void listNext(Sched& sched, const P& p, std::vector<std::uint64_t>& into) noexcept {
  std::array<const G*, kNextShown> gs{};
  std::size_t count = 0;
  const auto add = [&](const G* g) {
    if (g != nullptr && count < kNextShown) gs[count++] = g;
  };
  add(p.queue.next());
  for (Level level = 0; level < kLevels; ++level) p.queue.ring(level).peek(kNextShown, add);
  if (count > 0) sched.stacks.seeEveryG();
  for (const G* g : std::span(gs).first(count)) into.push_back(g->origin.id);
}

void describeLevels(const Sched& sched, Snapshot& into) noexcept {
  for (Level level = 0; level < kLevels; ++level) {
    std::size_t waiting = sched.global.size(level);
    into.globalQueue += waiting;
    for (const auto& p : sched.procs.all()) waiting += queuedIn(*p, level);
    into.levels[level] = {.from = std::chrono::nanoseconds(sched.settings.slices.startOf(level)),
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
  Stats stats{.procs = sched.procs.count(),
              .threads = sched.threads.count(),
              .lockOwners = sched.lockTable.owners,
              .lockWaiters = sched.lockTable.waiters};
  const std::uint64_t exits = sched.total(&Counters::exits);
  for (const auto& p : sched.procs.all()) {
    const Counters& counters = p->counters;
    stats.spawns += counters.spawns;
    stats.dispatches += counters.dispatches;
    stats.steals += counters.steals;
    stats.netpollParks += counters.netpollParks;
    stats.switches += counters.switches;
    stats.holds += counters.holds;
    stats.syscalls += counters.syscalls;
    counters.delays.addTo(stats.schedulingDelay);
  }
  stats.spawns += sched.totals.outsideSpawns.load();
  stats.goroutines = stats.spawns - std::min(exits, stats.spawns);
  stats.signals = sched.totals.signals;
  stats.handoffs = sched.totals.handoffs;
  stats.threadsStarted = sched.totals.threadsStarted;
  stats.stacksTrimmed = sched.totals.stacksTrimmed;
  stats.sysmonLooks = sched.totals.sysmonChecks;
  stats.quotaPauses = sched.pacing.pauses();
  return stats;
}

void keepFinalStats(const Stats& stats) noexcept {
  const Locked held(finalLock);
  finalStats = stats;
}

}  // namespace gort::detail

namespace gort {

using namespace detail;

Stats stats() {
  const Section section(MayMove::kNo);
  const Visit visit;
  if (visit.sched() != nullptr) return statsOf(*visit.sched());
  const Locked held(finalLock);
  return finalStats;
}

Snapshot snapshot() {
  Snapshot result;
  // The vectors grow outside the Visit, since the allocator may be slow to come by.
  for (;;) {
    result.stats = stats();
    result.procs.reserve(result.stats.procs);
    result.threads.reserve(result.stats.threads + Threads::kMostSpare);
    std::vector<std::vector<std::uint64_t>> next(result.stats.procs);
    for (auto& ids : next) ids.reserve(kNextShown);

    const Section section(MayMove::kNo);
    const Visit visit;
    Sched* sched = visit.sched();
    if (sched == nullptr) return result;
    const std::size_t procs = sched->procs.count();
    if (procs != next.size() || procs > sched->procs.all().size()) continue;
    for (const auto& p : sched->procs.all().first(procs)) {
      listNext(*sched, *p, next[p->id]);
      result.procs.push_back(describe(*p, std::move(next[p->id])));
    }
    for (const M* m = sched->threads.newest(); m != nullptr; m = m->older) {
      if (m->activity == Activity::kGone) continue;
      if (result.threads.size() == result.threads.capacity()) break;
      const P* p = m->p;
      result.threads.push_back(
          {m->id, m->thread.tid(), stateOf(*m), p ? p->id : -1, goroutineOf(m)});
    }
    std::ranges::reverse(result.threads);
    describeLevels(*sched, result);
    result.states = statesOf(result);
    result.preempt = sched->settings.preempt;
    result.handoff = sched->settings.handoff;
    result.procsFollowMachine = sched->procs.followMachine;
    return result;
  }
}

}  // namespace gort
