#include "sched/queues.h"

#include "sched/idle.h"
#include "sched/service.h"
#include "sched/slice.h"

namespace gort::detail {
namespace {

// A prime, so that it does not fall in step with a pattern in the work.
constexpr std::uint64_t kGlobalQueuePeriod = 61;

G* takeRunnext(P& p) noexcept {
  if (p.runnext.load(std::memory_order_relaxed) == nullptr) return nullptr;
  return p.runnext.exchange(nullptr, std::memory_order_acquire);  // [runnext-publish]
}

// Takes one G, and moves this P's fair part of the rest to its ring if that is empty.
G* takeGlobal(Sched& sched, P& p, Level level) noexcept {
  GlobalQueue& global = sched.global;
  if ((global.levels() & bit(level)) == 0) return nullptr;
  const SchedLock lock(sched);
  G* first = global.popFront(level);
  p.sinceGlobal[level] = 0;
  if (first == nullptr || first->preempted || !p.rings[level].empty()) return first;
  auto count = std::min<std::size_t>(global.size(level) / sched.procs, RunQueue<G*>::kHalf);
  for (; count > 0 && !global.front(level)->preempted; --count) {
    G* g = global.popFront(level);
    p.useRing(level, g->siblings).push(g, [](G*) { fatal("an empty ring spilled"); });
  }
  return first;
}

G* take(Sched& sched, P& p, Level level) noexcept {
  G* g = nullptr;
  if (level == 0 && p.slice.tick % kGlobalQueuePeriod == 0) g = takeGlobal(sched, p, level);
  if (g == nullptr) g = p.rings[level].pop();
  return g != nullptr ? g : takeGlobal(sched, p, level);
}

// Whether the P may go on with the level of its last slice, without asking the policy.
bool mayStay(const Sched& sched, const P& p, Choice choice) noexcept {
  const Levels earlier = before(choice.rank);
  if ((sched.global.levels() & earlier) != 0) return false;
  return (p.ringsInUse & earlier) == 0 || (p.levels() & earlier) == 0;
}

// Lets runnext go on in the current slice, or sends it to the back if that is over.
G* inheritSlice(Sched& sched, P& p, Nanos now) noexcept {
  G* g = takeRunnext(p);
  if (g == nullptr) return nullptr;
  const Slice& slice = p.slice;
  const Choice choice = slice.choice();
  ++p.inherited;
  const bool over = p.inherited >= kMaxInherited || p.preemptTick == slice.tick ||
                    (slice.start != 0 && now - slice.start >= slice.length());
  if (!over && p.runnextLevel == choice.level && mayStay(sched, p, choice) &&
      followSiblings(sched.policy, p, *g)) {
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
    const Levels here = p.levels();
    p.ringsInUse = here;
    const Levels waiting = here | sched.global.levels();
    if (waiting == 0) return nullptr;
    if (now == 0) now = restartMeter(m);
    const Choice choice = chooseLevel(sched, p, waiting, 0, now);
    if (choice.level == kLevels) return nullptr;
    // Each change of level reads the clock, so no run between two could be left to a later reading.
    if (choice.level != p.slice.choice().level) m.meter.maySkip = 0;
    G* g = take(sched, p, choice.level);
    if (g == nullptr) continue;
    if (followSiblings(sched.policy, p, *g)) {
      beginSlice(sched, p, *g, choice, now);
      return g;
    }
    queueLocal(sched, p, *g);
  }
}

// Any thread may do as a thief does.
void emptyRing(SchedLock& lock, RunQueue<G*>& ring) noexcept {
  for (RunQueue<G*> stolen; stolen.stealHalf(ring) > 0;) {
    while (G* g = stolen.pop()) queueGlobal(lock, *g);
  }
}

void sendForP(Sched& sched, auto queue) noexcept {
  {
    SchedLock lock(sched);
    queue(lock);
    if (sched.idlePs > 0) {
      fullFence();  // [wake-or-see]
      if (sched.spinners.load() == 0) startM(lock);
      if (!sched.shortOfM) return;
    }
  }
  sched.alarm.notify();
}

}  // namespace

void queueLocal(Sched& sched, P& p, G& g) noexcept {
  const Level level = levelOf(sched.policy, g);
  g.queuedIn = level;
  GList spilled;
  if (level != 0 && (sched.global.levels() & bit(level)) != 0 &&
      p.sinceGlobal[level] >= sched.policy.slices.full) {
    spilled.pushBack(g);
  } else {
    p.useRing(level, g.siblings).push(&g, [&spilled](G* old) { spilled.pushBack(*old); });
  }
  if (spilled.empty()) return;
  const SchedLock lock(sched);
  sched.global.splice(level, spilled,
                      spilled.size() == 1 ? g.siblings.get() : p.queuedSiblings.get());
}

void queueNext(Sched& sched, P& p, G& g) noexcept {
  p.expect(g.siblings);
  p.runnextLevel = levelOf(sched.policy, g);
  g.queuedIn = p.runnextLevel.get();
  if (p.runnext.load(std::memory_order_relaxed) == nullptr) {
    p.runnext.store(&g, std::memory_order_release);  // [runnext-publish] only we ever fill it
  } else if (G* old = p.runnext.exchange(&g, std::memory_order_release)) {
    queueLocal(sched, p, *old);
  }
}

void queueYielded(Sched& sched, P& p, G& g) noexcept {
  const Level level = levelOf(sched.policy, g);
  // Alone in its ring, it would go before those of its level in the global queue.
  if ((sched.global.levels() & bit(level)) != 0 && (p.levels() & bit(level)) == 0) {
    SchedLock lock(sched);
    queueGlobal(lock, g);
  } else {
    const bool others = sched.procs > 1 && p.levels() != 0;
    queueLocal(sched, p, g);
    if (others) wakeP(sched);
  }
}

void queueWoken(Sched& sched, P& p, GList& list) noexcept {
  if (list.empty()) return;
  const bool several = list.size() > 1 || (sched.waitingFor(p) & ~sched.pacing.paused()) != 0;
  while (G* g = list.popFront()) queueLocal(sched, p, *g);
  if (several) wakeOtherP(sched);
}

void queueGlobal(SchedLock& lock, G& g) noexcept {
  const Level level = levelOf(lock->policy, g);
  if (g.job.turnLeft != 0) return lock->global.pushFront(level, g);
  lock->global.pushBack(level, g);
}

void queueGlobal(SchedLock& lock, GList& list) noexcept {
  while (G* g = list.popFront()) queueGlobal(lock, *g);
}

void queueFromOutside(Sched& sched, GList list) noexcept {
  if (!list.empty()) sendForP(sched, [&list](SchedLock& lock) { queueGlobal(lock, list); });
}

// [lend-or-see] A G that is between two queues is in the hands of a thread that waits for nothing.
void requeueBorrower(Sched& sched, G& g) noexcept {
  const auto isBehind = [&] {
    return g.state.load() == GState::kRunnable && g.queuedIn > borrowedLevel(g) && !sched.over &&
           sched.policy.demand();
  };
  for (Backoff backoff; isBehind(); backoff.pause()) {
    sendForP(sched, [&](SchedLock& lock) {
      const Level from = g.queuedIn;
      if (from <= borrowedLevel(g) || from == kOnItsWay) return;
      if (sched.global.extract(from, &g) != nullptr) return queueGlobal(lock, g);
      for (const auto& p : sched.allPs()) {
        G* next = &g;  // [runnext-publish]
        if (p->runnext.compare_exchange_strong(next, nullptr)) return queueGlobal(lock, g);
        if (p->rings[from].contains(&g)) return emptyRing(lock, p->rings[from]);
      }
    });
  }
}

void moveWorkToGlobal(SchedLock& lock, P& p) noexcept {
  if (G* g = takeRunnext(p)) queueGlobal(lock, *g);
  for (RunQueue<G*>& ring : p.rings) {
    while (G* g = ring.pop()) queueGlobal(lock, *g);
  }
}

G* pick(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  if (G* g = inheritSlice(sched, p, now)) return g;
  const Choice choice = p.slice.choice();
  G* g = now == 0 && mayStay(sched, p, choice) ? take(sched, p, choice.level) : nullptr;
  if (g == nullptr) return pickByPolicy(m, now);
  if (!followSiblings(sched.policy, p, *g)) {
    queueLocal(sched, p, *g);
    return pickByPolicy(m, now);
  }
  if (g->preempted || p.slice.guard() == 0) {
    beginSlice(sched, p, *g, choice, restartMeter(m));
  } else {
    repeatSlice(sched, p, *g);
  }
  return g;
}

}  // namespace gort::detail
