#include "run/housekeeper.h"

#include <cstring>

#include "base/raw_text.h"
#include "os/cpu_limit.h"
#include "os/stderr.h"
#include "run/m_thread.h"
#include "run/stuck.h"
#include "sched/syscall.h"
#include "sched/world.h"

namespace gort::detail {
namespace {

constexpr Nanos kRetryRefusedThread = 50 * kMilli;
constexpr Nanos kRetryJoin = 50 * kMilli;
constexpr Nanos kReliefPeriod = 50 * kMilli;
constexpr Nanos kWarningPeriod = 60 * kSecond;
constexpr Nanos kQuotaPeriod = kSecond;
constexpr Nanos kDeadlockPeriod = kSecond;
constexpr Nanos kResizePatience = 20 * kMilli;

}  // namespace

M* Housekeeper::makeM() noexcept {
  if (!freeMs_.empty()) return freeMs_.popFront();
  M* m = new (std::nothrow) M(sched_, nextMId_);
  if (m == nullptr) return nullptr;
  ++nextMId_;
  sched_.threads.add(*m);
  return m;
}

int Housekeeper::startMs() noexcept {
  for (;;) {
    {
      const SchedLock lock(sched_);
      if (sched_.world.isOver() || !sched_.threads.areTooFew()) return 0;
      sched_.threads.starting();
    }
    if (const int error = startOneM()) return error;
  }
}

// It has been counted as starting.
int Housekeeper::startOneM() noexcept {
  M* m = makeM();
  const int error = m != nullptr ? startMThread(*m) : ENOMEM;
  if (error == 0) return ++sched_.totals.threadsStarted, 0;
  if (m != nullptr) freeMs_.pushBack(*m);
  const SchedLock lock(sched_);
  sched_.threads.refused();
  return error;
}

void Housekeeper::warnOfThreads(int error, Nanos now) noexcept {
  if (now < quietUntil_) return;
  quietUntil_ = now + kWarningPeriod;
  RawText text;
  text << "out of threads at " << sched_.threads.count() << ", so work waits: ";
  if (error == 0) {
    text << "raise Options::maxThreads (gort-echo: --max-threads)";
  } else {
    text << "the system refuses another (" << ::strerrordesc_np(error)
         << "); see ulimit -u, the cgroup's pids.max and vm.max_map_count";
  }
  if (const auto warn = sched_.settings.options.onWarning) return warn(text.view());
  writeToStderr((RawText() << "gort: " << text.view() << "\n").view());
}

// An owner may wait for a G that has no thread, behind any number that want its lock. Then only
// more threads help. They come slowly, since it may as well be waiting for a slow client.
void Housekeeper::relieveStarvation(Nanos now) noexcept {
  if (reliefAt_ != kNever && now < reliefAt_) return;
  bool stuck = false;
  {
    const SchedLock lock(sched_);
    const bool anyLock = sched_.lockTable.owners > 0 || sched_.lockTable.waiters > 0;
    const bool lasts = anyLock && sched_.threads.areShort() && sched_.threads.areAtCap();
    const bool wasWatching = reliefAt_ != kNever;
    reliefAt_ = sched_.threads.setStarved(false) || lasts ? now + kReliefPeriod : kNever;
    if (reliefAt_ == kNever) return;
    const std::uint64_t others = sched_.total(&Counters::dispatches) - sched_.totals.lockedRuns;
    stuck = std::exchange(otherDispatches_, others) == others && wasWatching && anyLock;
    if (stuck) sched_.threads.starting();
  }
  warnOfThreads(stuck ? startOneM() : 0, now);
}

void Housekeeper::joinGoneMs(Nanos until) noexcept {
  List<M> gone;
  {
    const SchedLock lock(sched_);
    gone = sched_.threads.takeEnding();
  }
  while (M* m = unjoined_.popFront()) gone.pushBack(*m);
  while (M* m = gone.popFront()) {
    const bool joined = m->thread.join(until);
    (joined ? freeMs_ : unjoined_).pushBack(*m);
    threadsEnded_ |= joined;
  }
}

bool Housekeeper::drained(Nanos now) noexcept {
  const SchedLock lock(sched_);
  if (!sched_.world.isDraining()) return false;
  if (drainUntil_ == kNever) drainUntil_ = now + sched_.settings.options.exitGrace.count();
  if (!sched_.isStill() && now < drainUntil_) return false;
  sched_.world.end();
  return true;
}

void Housekeeper::followMachine(Nanos giveUpAt) {
  const auto [procs, quota] = readCpuLimit();
  if (sched_.procs.followMachine && procs != sched_.procs.count()) resize(sched_, procs, giveUpAt);
  sched_.pacing.follow({quota.time.count() * kMicro, quota.period.count() * kMicro},
                       quota.throttles, sched_.procs.count());
}

Nanos Housekeeper::tidyPeriod() const noexcept {
  return std::clamp<Nanos>(sched_.settings.options.idleGrace.count() / 2, kMilli, kSecond);
}

void Housekeeper::collectCachedStacks() noexcept {
  const SchedLock lock(sched_);
  for (const auto& p : sched_.procs.all()) {
    p->cache.wantedForTrim = p->m != nullptr;
    if (p->m == nullptr) sched_.stacks.putForTrim(p->cache.dead);
  }
}

void Housekeeper::tidy(Nanos now) noexcept {
  collectCachedStacks();
  const std::uint64_t before = std::exchange(dispatches_, sched_.total(&Counters::dispatches));
  const StackPool::Trimmed trimmed = sched_.stacks.trim();
  sched_.totals.stacksTrimmed = sched_.totals.stacksTrimmed + trimmed.stacks;
  if (now >= quotaAt_) {
    quotaAt_ = now + kQuotaPeriod;
    try {
      followMachine(now + kResizePatience);
    } catch (const std::bad_alloc&) {  // the next pass tries again
    }
  }
  dieIfDeadlocked(sched_, helperThreads_);
  tidyAt_ = nanotime() + tidyPeriod();
  const bool rests = !trimmed.moreToCome && before == dispatches_ && sched_.procs.busy() == 0;
  const auto onRest = sched_.settings.options.onRest;
  if ((std::exchange(threadsEnded_, false) || rests) && onRest != nullptr) onRest();
  if (!rests) return;

  sched_.housekeeper.atNextDispatch.store(true);
  fullFence();
  if (sched_.total(&Counters::dispatches) != dispatches_) return;
  tidyAt_ = kNever;
  // Nothing tells us when the last other thread ends, which would make this a deadlock.
  if (onlyAThreadCouldWake(sched_)) deadlockAt_ = now + kDeadlockPeriod;
}

void Housekeeper::serve(int sysmonThreads) noexcept {
  helperThreads_ = sysmonThreads + 1;
  for (Nanos now = nanotime(); !drained(now); now = nanotime()) {
    dieIfQuitting(sched_);
    joinGoneMs(now);
    if (threadsEnded_ && tidyAt_ == kNever) tidyAt_ = 0;
    if (const int error = now >= retryAt_ ? startMs() : 0) {
      retryAt_ = now + kRetryRefusedThread;
      warnOfThreads(error, now);
    }
    relieveStarvation(now);
    if (tidyAt_ == 0 || (tidyAt_ == kNever && !sched_.housekeeper.atNextDispatch.load())) {
      tidyAt_ = now + tidyPeriod();
      deadlockAt_ = kNever;
    } else if (now >= tidyAt_) {
      tidy(now);
    } else if (now >= deadlockAt_) {
      dieIfDeadlocked(sched_, helperThreads_);
      deadlockAt_ = now + kDeadlockPeriod;
    }
    const Nanos retryAt = now < retryAt_ && sched_.threads.areShort() ? retryAt_ : kNever;
    const Nanos joinAt = unjoined_.empty() ? kNever : now + kRetryJoin;
    sched_.housekeeper.note.wait(
        std::min({tidyAt_, deadlockAt_, drainUntil_, retryAt, reliefAt_, joinAt}));
  }
}

void Housekeeper::takeEveryP() noexcept {
  for (Backoff backoff;; backoff.pause()) {
    SchedLock lock(sched_);
    for (const auto& p : sched_.procs.all()) {
      M* m = p->m;
      if (m == nullptr) continue;
      const Ownership::Seen seen = m->ownership.sample();
      if (seen.mode() != Mode::kRuntime && m->p == p.get()) retake(lock, *m, seen);
    }
    if (sched_.procs.busy() == 0) return;
  }
}

void Housekeeper::dismissMs() noexcept {
  {
    SchedLock lock(sched_);
    sched_.world.end();
    lock.post(sched_.world.stopped);
  }
  takeEveryP();
  {
    SchedLock lock(sched_);
    while (M* m = sched_.threads.takeIdle()) lock.post(m->mailbox.note);
    for (M* m = sched_.threads.newest(); m != nullptr; m = m->older) {
      const Activity activity = m->activity;
      // A held G goes on without a P, so that it lets go of its locks.
      if (activity == Activity::kHeld) ++sched_.detached.lost;
      if (activity == Activity::kHeld || activity == Activity::kLocked) lock.post(m->mailbox.note);
    }
    lock.interruptPoller();
  }
  for (;; sched_.housekeeper.note.wait()) {
    const SchedLock lock(sched_);
    if (sched_.threads.count() <= sched_.detached.lost) break;
  }
  // An owner that is left parked never unlocks, and with it the scheduler is never freed.
  joinGoneMs(sched_.lockTable.owners > 0 ? nanotime() + kRetryJoin : kNever);
}

}  // namespace gort::detail
