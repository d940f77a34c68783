#include "run/housekeeper.h"

#include "os/cpu_limit.h"
#include "run/m_thread.h"
#include "run/stuck.h"
#include "sched/syscall.h"
#include "sched/world.h"

namespace gort::detail {
namespace {

constexpr Nanos kRetryRefusedThread = 50 * kMilli;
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
  for (;; ++sched_.totals.threadsStarted) {
    {
      const SchedLock lock(sched_);
      if (sched_.world.isOver() || !sched_.threads.areTooFew()) return 0;
      sched_.threads.starting();
    }
    M* m = makeM();
    if (const int error = m != nullptr ? startMThread(*m) : ENOMEM) {
      if (m != nullptr) freeMs_.pushBack(*m);
      const SchedLock lock(sched_);
      sched_.threads.refused();
      return error;
    }
  }
}

void Housekeeper::joinGoneMs() noexcept {
  List<M> gone;
  {
    const SchedLock lock(sched_);
    gone = sched_.threads.takeEnding();
  }
  while (M* m = gone.popFront()) {
    m->thread.join();
    freeMs_.pushBack(*m);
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

void Housekeeper::tidy(Nanos now) noexcept {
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
  if (trimmed.moreToCome || before != dispatches_ || sched_.procs.busy() > 0) return;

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
    joinGoneMs();
    if (now >= retryAt_ && startMs() != 0) retryAt_ = now + kRetryRefusedThread;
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
    sched_.housekeeper.note.wait(std::min({tidyAt_, deadlockAt_, drainUntil_, retryAt}));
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
  joinGoneMs();
}

}  // namespace gort::detail
