// Which G goes next on a P: see queues.h.
#include "sched/queues.h"
#include "sched/service.h"
#include "sched/turn.h"

namespace gort::detail {
namespace {

// A prime, so that it does not fall in step with a pattern in the work.
constexpr std::uint64_t kGlobalQueuePeriod = 61;

// Takes one G, and moves this P's fair part of the rest to its ring if that is empty.
[[gnu::noinline]] G* takeGlobal(Sched& sched, P& p, Level level) noexcept {
  GlobalQueue& global = sched.global;
  const SchedLock lock(sched);
  p.history.sinceGlobal[level] = 0;
  G* first = global.take(level, [](const G&) { return true; });
  if (first == nullptr || first->account.job.preempted || !p.queue.ring(level).empty())
    return first;
  auto count =
      std::min<std::size_t>(global.size(level) / sched.procs.count(), LocalQueue::Ring::kHalf);
  for (; count > 0 && !global.front(level).account.job.preempted; --count) {
    p.queue.tryPush(level, *global.take(level, [](const G&) { return true; }));  // it has room
  }
  return first;
}

[[gnu::always_inline]] inline G* take(Sched& sched, P& p, Level level) noexcept {
  if ((sched.global.levels() & bit(level)) == 0) return p.queue.pop(level);
  G* g = nullptr;
  if (level == 0 && p.turn.tick() % kGlobalQueuePeriod == 0) g = takeGlobal(sched, p, level);
  if (g == nullptr) g = p.queue.pop(level);
  return g != nullptr ? g : takeGlobal(sched, p, level);
}

// Whether the P may go on with the level of its last turn, without asking the policy.
[[gnu::always_inline]] inline bool mayStay(const Sched& sched, const P& p, Choice choice) noexcept {
  const Levels earlier = before(choice.rank);
  return (sched.global.levels() & earlier) == 0 && !p.queue.hasAny(earlier);
}

// Lets runnext go on in the current turn, or sends it to the back if that is over.
G* inheritTurn(Sched& sched, P& p, Nanos now) noexcept {
  G* g = p.queue.popNext();
  if (g == nullptr) return nullptr;
  const Choice choice = p.turn.choice();
  if (p.turn.inherit(now) && p.queue.nextLevel() == choice.level && mayStay(sched, p, choice) &&
      followSiblings(sched.settings, p, *g)) {
    g->queuedIn = kTaken;
    return g;
  }
  queueLocal(sched, p, *g);
  return nullptr;
}

[[gnu::noinline]] G* pickByPolicy(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  for (;;) {
    const Levels waiting = p.queue.recount() | sched.global.levels();
    if (waiting == 0) return nullptr;
    if (now == 0) now = m.stopwatch.restart();
    const Choice choice = chooseLevel(sched, p, waiting, 0, now);
    if (choice.level == kLevels) return nullptr;
    // Each change of level reads the clock, so no run between two could be left to a later reading.
    if (choice.level != p.turn.choice().level) m.stopwatch.timeEachRun();
    G* g = take(sched, p, choice.level);
    if (g == nullptr) continue;
    if (followSiblings(sched.settings, p, *g)) {
      beginTurn(sched, p, *g, choice, now);
      return g;
    }
    queueLocal(sched, p, *g);
  }
}

}  // namespace

G* pick(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  if (G* g = inheritTurn(sched, p, now)) return g;
  const Choice choice = p.turn.choice();
  G* g = now == 0 && mayStay(sched, p, choice) ? take(sched, p, choice.level) : nullptr;
  if (g == nullptr) return pickByPolicy(m, now);
  if (!followSiblings(sched.settings, p, *g)) {
    queueLocal(sched, p, *g);
    return pickByPolicy(m, now);
  }
  if (g->account.job.preempted || p.turn.isResumed()) {
    beginTurn(sched, p, *g, choice, m.stopwatch.restart());
  } else {
    repeatTurn(sched, p, *g);
  }
  return g;
}

}  // namespace gort::detail
