#include "life/steward.h"

#include "life/cpu_limit.h"
#include "life/stuck.h"
#include "life/thread.h"
#include "life/world.h"
#include "sched/idle.h"
#include "sysmon/retake.h"

namespace gort::detail {
namespace {

constexpr Nanos kRetryRefusedThread = 50 * kMilli;
constexpr Nanos kQuotaPeriod = kSecond;
constexpr Nanos kDeadlockPeriod = kSecond;
constexpr Nanos kResizePatience = 20 * kMilli;

std::uint64_t countDispatches(const Sched& sched) noexcept {
  std::uint64_t sum = 0;
  for (const auto& p : sched.allPs()) sum += p->counters.dispatches;
  return sum;
}

}  // namespace

M* Steward::makeM() noexcept {
  if (!freeMs_.empty()) {
    M& m = freeMs_.front();
    freeMs_.pop_front();
    return &m;
  }
  M* m = new (std::nothrow) M(sched_, nextMId_);
  if (m == nullptr) return nullptr;
  ++nextMId_;
  m->nextOfAll = sched_.allMs.load(std::memory_order_relaxed);
  sched_.allMs.store(m, std::memory_order_release);
  return m;
}

int Steward::startMs() noexcept {
  for (;;) {
    {
      SchedLock lock(sched_);
      if (!needsThread(lock)) return 0;
      ++sched_.threads;
      ++sched_.startingMs;
    }
    int error = ENOMEM;
    if (M* m = makeM()) {
      m->activity = Activity::kStarting;
      error = startMThread(*m);
      if (error != 0) {
        m->activity = Activity::kGone;
        freeMs_.push_back(*m);
      }
    }
    if (error != 0) {
      const SchedLock lock(sched_);
      --sched_.threads;
      --sched_.startingMs;
      return error;
    }
    ++sched_.threadsStarted;
  }
}

void Steward::joinGoneMs() noexcept {
  MList gone;
  {
    const SchedLock lock(sched_);
    gone.swap(sched_.goneMs);
  }
  for (const M& m : gone) ::pthread_join(m.thread, nullptr);
  freeMs_.splice(freeMs_.end(), gone);
}

bool Steward::drained(Nanos now) noexcept {
  const SchedLock lock(sched_);
  if (!sched_.draining) return false;
  if (drainUntil_ == kNever) drainUntil_ = now + sched_.options.exitGrace.count();
  const bool still =
      sched_.idlePs == sched_.procs && sched_.lostMs == 0 && sched_.levelsWithWork() == 0;
  if (!still && now < drainUntil_) return false;
  sched_.stopping = true;
  sched_.over = true;
  return true;
}

void Steward::followMachine(Nanos now) noexcept {
  if (now < quotaAt_) return;
  quotaAt_ = now + kQuotaPeriod;
  try {
    const CpuLimit limit = readCpuLimit();
    if (sched_.followsMachine && limit.procs != sched_.procs) {
      resizeIfFollowing(sched_, limit.procs, now + kResizePatience);
    }
    sched_.pacing.follow(limit.quota, limit.throttles, sched_.procs);
  } catch (const std::bad_alloc&) {  // the next pass tries again
  }
}

void Steward::tidy(Nanos now) noexcept {
  const std::uint64_t before = std::exchange(dispatches_, countDispatches(sched_));
  const StackPool::Trimmed trimmed = sched_.stacks.trim();
  sched_.stacksTrimmed = sched_.stacksTrimmed + trimmed.stacks;
  followMachine(now);
  dieIfDeadlocked(sched_);
  tidyAt_ = nanotime() + std::clamp<Nanos>(sched_.options.idleGrace.count() / 2, kMilli, kSecond);
  if (trimmed.moreToCome || before != dispatches_ || sched_.idlePs < sched_.procs) return;

  // sysmon looks after any dispatch, and wakes us if it finds this flag.
  sched_.stewardAsleep.store(true);
  fullFence();
  if (countDispatches(sched_) != dispatches_) return;
  tidyAt_ = kNever;
  // Nothing tells us when the last other thread ends, which would make this a deadlock.
  if (onlyAThreadCouldWake(sched_)) deadlockAt_ = now + kDeadlockPeriod;
}

void Steward::serve() noexcept {
  for (Nanos now = nanotime(); !drained(now); now = nanotime()) {
    dieIfQuitting(sched_);
    joinGoneMs();
    bool refused = now < retryAt_;
    if (!refused && startMs() != 0) {
      refused = true;
      retryAt_ = now + kRetryRefusedThread;
    }
    if (tidyAt_ == 0 || (tidyAt_ == kNever && !sched_.stewardAsleep.load())) {
      tidyAt_ = now + std::clamp<Nanos>(sched_.options.idleGrace.count() / 2, kMilli, kSecond);
      deadlockAt_ = kNever;
    } else if (now >= tidyAt_) {
      tidy(now);
    } else if (now >= deadlockAt_) {
      dieIfDeadlocked(sched_);
      deadlockAt_ = now + kDeadlockPeriod;
    }
    sched_.steward.wait(std::min(
        {tidyAt_, deadlockAt_, drainUntil_, refused && sched_.shortOfM ? retryAt_ : kNever}));
  }
}

void Steward::takeEveryP() noexcept {
  for (Backoff backoff;; backoff.pause()) {
    SchedLock lock(sched_);
    for (const auto& p : sched_.allPs()) {
      M* m = p->m;
      if (m == nullptr) continue;
      const Ownership::Seen seen = m->ownership.look();
      if (seen.mode() != Mode::kRuntime && m->p == p.get()) retake(lock, *m, seen);
    }
    if (sched_.idlePs == sched_.procs) return;
  }
}

void Steward::dismissMs() noexcept {
  {
    SchedLock lock(sched_);
    sched_.stopping = true;
    sched_.over = true;
    lock.post(sched_.worldStopped);
  }
  takeEveryP();
  {
    SchedLock lock(sched_);
    sched_.idleMs.clear();
    for (M* m = sched_.allMs.load(); m != nullptr; m = m->nextOfAll) {
      const Activity activity = m->activity;
      // A held G goes on without a P, so that it lets go of its locks.
      if (activity == Activity::kHeld) ++sched_.lostMs;
      if (activity == Activity::kHeld || activity == Activity::kIdle ||
          activity == Activity::kLocked) {
        lock.post(m->note);
      }
    }
    lock.interruptPoller();
  }
  for (;; sched_.steward.wait()) {
    const SchedLock lock(sched_);
    if (sched_.threads <= sched_.lostMs) break;
  }
  joinGoneMs();
}

}  // namespace gort::detail
