#include "sched/queues.h"

#include "sched/service.h"

namespace gort::detail {
namespace {

// Returns false if sysmon must be told, since no P is sure to come.
bool sendForP(SchedLock& lock) noexcept GORT_REQUIRES(schedLock) {
  if (lock->procs.idle() == 0) return false;
  fullFence();  // [wake-or-see]
  if (lock->spinners.load() == 0) startM(lock);
  return !lock->threads.areShort();
}

[[gnu::noinline]] void spill(Sched& sched, P& p, G& g, Level level, bool alone) noexcept {
  GList spilled;
  g.queuedIn = level;
  if (alone) {
    spilled.pushBack(g);
  } else {
    p.queue.push(level, g, spilled);
  }
  const SchedLock lock(sched);
  sched.global.splice(level, spilled, alone ? g.account.siblings.get() : p.queue.siblings());
}

void pullForward(SchedLock& lock, G& g) noexcept GORT_REQUIRES(schedLock) {
  const Level from = g.queuedIn;
  if (from <= g.loans.best() || from == kOnItsWay) return;
  const auto isG = [&g](const G& each) { return &each == &g; };
  if (lock->global.take(from, isG) != nullptr) return queueGlobal(lock, g);
  for (const auto& p : lock->procs.all()) {
    if (p->queue.stealNext(&g)) return queueGlobal(lock, g);
    if (p->queue.ring(from).contains(&g)) return queueGlobal(lock, p->queue.stealRing(from));
  }
}

// With many connections the stack has gone cold, and each return would wait for a line of its own.
// Inline, or GCC takes it for a function without effect.
[[gnu::always_inline]] inline void prefetchFrames(const Stack& stack) noexcept {
  constexpr std::ptrdiff_t kMost = 24 * kCacheLine;
  const auto* from = static_cast<const std::byte*>(stack.context);
  const std::ptrdiff_t size = std::min(stack.high - from, kMost);
  for (std::ptrdiff_t at = 0; at < size; at += kCacheLine) __builtin_prefetch(from + at);
}

GList wakeEach(const Sched& sched, GList parked, Cause cause, const P* p, Nanos now,
               Nanos readyAt) noexcept {
  GList woken;
  while (G* g = parked.popFront()) {
    if (g->sched != &sched) continue;
    g->wake();
    prefetchFrames(g->stack);
    forgiveWait(*g, now);
    observeWake(*g, cause, p, now);
    if (cause == Cause::kNetpoll) g->usage.wakeUp = {.readyAt = readyAt, .polledAt = now};
    woken.pushBack(*g);
  }
  return woken;
}

}  // namespace

GList wakeAll(const Sched& sched, GList parked, Cause cause, const P* p) noexcept {
  return parked.empty() ? parked : wakeEach(sched, parked, cause, p, nanotime(), 0);
}

GList wakeAll(const Sched& sched, Netpoll::Polled polled, const P* p) noexcept {
  return wakeEach(sched, polled.woken, Cause::kNetpoll, p, polled.at, polled.readyAt);
}

void queueLocal(Sched& sched, P& p, G& g) noexcept {
  const Level level = levelOf(sched.settings, g);
  const bool othersAreDue = level != 0 && (sched.global.levels() & bit(level)) != 0 &&
                            p.history.sinceGlobal[level] >= sched.settings.slices.full;
  if (othersAreDue || !p.queue.tryPush(level, g)) [[unlikely]] {
    spill(sched, p, g, level, othersAreDue);
  }
}

void queueNext(Sched& sched, P& p, G& g) noexcept {
  if (G* old = p.queue.pushNext(levelOf(sched.settings, g), g)) queueLocal(sched, p, *old);
}

void queueYielded(Sched& sched, P& p, G& g) noexcept {
  const Levels level = bit(levelOf(sched.settings, g));
  // Alone in its ring, it would go before those of its level in the global queue.
  if ((sched.global.levels() & level) != 0 && (p.queue.levels() & level) == 0) {
    SchedLock lock(sched);
    return queueGlobal(lock, g);
  }
  const bool others = sched.procs.count() > 1 && p.queue.levels() != 0;
  queueLocal(sched, p, g);
  if (others) wakeOtherPIfWorthIt(sched, p);
}

bool queueWoken(Sched& sched, P& p, GList list) noexcept {
  if (list.empty()) return false;
  const bool several = list.size() > 1 || (sched.waitingFor(p) & ~sched.pacing.paused()) != 0;
  while (G* g = list.popFront()) queueLocal(sched, p, *g);
  if (several) wakeOtherPIfWorthIt(sched, p);
  return true;
}

bool fireTimers(Sched& sched, P& p, Timers& timers, Nanos now) noexcept {
  const Levels paused = sched.pacing.paused();
  const bool any = queueWoken(sched, p, wakeAll(sched, timers.fire(now), Cause::kTimer, &p));
  if (paused != sched.pacing.paused()) wakeOtherP(sched);
  return any;
}

void queueGlobal(SchedLock& lock, G& g) noexcept {
  const Level level = levelOf(lock->settings, g);
  if (g.account.job.turnLeft != 0) return lock->global.pushFront(level, g);
  lock->global.pushBack(level, g);
}

void queueGlobal(SchedLock& lock, GList list) noexcept {
  while (G* g = list.popFront()) queueGlobal(lock, *g);
}

void moveWorkToGlobal(SchedLock& lock, P& p) noexcept {
  if (G* g = p.queue.popNext()) queueGlobal(lock, *g);
  for (Level level = 0; level < kLevels; ++level) {
    while (G* g = p.queue.pop(level)) queueGlobal(lock, *g);
  }
}

void queueFromOutside(Sched& sched, GList list) noexcept {
  if (list.empty()) return;
  {
    SchedLock lock(sched);
    queueGlobal(lock, list);
    if (sendForP(lock)) return;
  }
  sched.alarm.noteOutsideWork();
}

// [lend-or-see] A G that is between two queues is in the hands of a thread that waits for nothing.
void requeueBorrower(Sched& sched, G& g) noexcept {
  const auto isBehind = [&] {
    return g.state.load() == GState::kRunnable && g.queuedIn > g.loans.best() &&
           !sched.world.isOver() && sched.settings.demand();
  };
  for (Backoff backoff; isBehind(); backoff.pause()) {
    {
      SchedLock lock(sched);
      pullForward(lock, g);
      if (sendForP(lock)) continue;
    }
    sched.alarm.noteOutsideWork();
  }
}

}  // namespace gort::detail
