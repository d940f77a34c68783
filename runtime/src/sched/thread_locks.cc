#include "sched/thread_locks.h"

#include "policy/judge.h"
#include "sched/kernel_hints.h"
#include "sched/queues.h"
#include "sched/section.h"
#include "sched/service.h"
#include "sched/turn.h"

namespace gort::detail {
namespace {

// The earlier waiter may want another lock of the same slot.
constexpr Nanos kLongestGivingWay = 2 * kMilli;
constexpr Nanos kGivingWayStep = kMilli / 10;

// Returns true if the G has lost by it. A signal may come in between, and borrow too.
bool borrow(M& m, Level level) noexcept {
  const Level before = m.locks.borrowed.exchange(level);
  m.g->loans.change(before, level);  // [lend-or-see]
  return level > before && before < m.g->account.job.level;
}

bool borrowFromWaiters(M& m) noexcept {
  Level best = kLastLevel;
  m.locks.forEach([&](const void* lock) {
    best = std::min(best, m.sched.lockTable[lock].waiters.best());  // [wait-or-see]
  });
  return borrow(m, best);
}

// Returns false if the owner runs, is blocked, or is no goroutine.
bool lendToStoppedOwner(Sched& sched, LockTable::Slot& slot, const void* wanted) noexcept {
  M* owner = slot.stoppedOwner.load();  // [wait-or-see]
  if (owner == nullptr) return false;
  G* g = nullptr;
  {
    const SchedLock lock(sched);
    bool owns = false;
    if (owner->locks.stopped) owner->locks.forEach([&](const void* it) { owns |= it == wanted; });
    if (!owns) {
      if (!owner->locks.stopped) slot.stoppedOwner.compare_exchange_strong(owner, nullptr);
      return false;
    }
    borrowFromWaiters(*owner);
    g = owner->g;
  }
  requeueBorrower(sched, *g);
  return true;
}

}  // namespace

bool putOffForUnlock(M& m) noexcept {
  OwnedLocks& locks = m.locks;
  if (!locks.mayPutOff() || m.sched.world.isStopping()) return false;
  const Nanos now = nanotime();
  if (locks.putOffUntil == 0) locks.putOffUntil = now + m.sched.settings.slices.first;
  if (now >= locks.putOffUntil) return locks.outlast(), false;
  setAlarmForUnlock(m, now, locks.putOffUntil);
  return true;
}

void settleAfterUnlock(M& m) noexcept {
  m.locks.putOffUntil = 0;
  // The kernel has woken the lender, but may keep it waiting for this core.
  if (borrowFromWaiters(m)) yieldThread();
  if (G* g = currentG(); g != nullptr && g->sections == 0) stepAside(*g, MayMove::kNo);
}

void noteOwnerStops(SchedLock& lock, M& m) noexcept {
  m.locks.stopped = true;
  m.locks.putOffUntil = 0;
  m.locks.forEach([&](const void* each) {
    lock->lockTable[each].stoppedOwner.store(&m);  // [wait-or-see]
  });
  borrowFromWaiters(m);
}

void noteOwnerRuns(M& m) noexcept {
  const SchedLock lock(m.sched);
  m.locks.stopped = false;
}

void KeepThreadIfOwner::keep(G& g) noexcept {
  M& m = *g.m;
  g.binding.lock(m);
  m.lockedG = &g;
  ++m.sched.lockTable.owners;
  SchedLock lock(m.sched);
  noteOwnerStops(lock, m);
}

void KeepThreadIfOwner::release(G& g) noexcept {
  M& m = *g.m;
  noteOwnerRuns(m);
  --m.sched.lockTable.owners;
  if (g.binding.unlock()) m.lockedG = nullptr;
}

void endWithThread(G& g) noexcept {
  borrow(*g.m, kLastLevel);
  g.m->lockedG = &g;
}

bool hasEarlierWaiter(M& m, const void* lock) noexcept {
  const G* g = currentG();
  return g != nullptr && m.locks.count() == 1 &&
         m.sched.lockTable[lock].waiters.best() < levelOf(m.sched.settings, *g);
}

[[gnu::noinline]] LockWait::LockWait(M& m, const void* lock) noexcept {
  G* g = currentG();
  if (g == nullptr || g->sections != 0) return;
  const bool hasP = crossIn(*g);
  m.locks.remove(lock);  // or it would pass for the owner, if it is held below
  const bool goesOn = hasP || regainP(*g, MayMove::kNo, /*preempted=*/false);
  m.locks.add(lock);
  if (!goesOn) {
    (void)crossOut(*g, Mode::kLost);  // the run is over, but others may need the locks that it has
    return;
  }
  g_ = g;
  slot_ = &m.sched.lockTable[lock];
  level_ = levelOf(m.sched.settings, *g);
  ++m.sched.lockTable.waiters;
  slot_->waiters.change(kLastLevel, level_);  // [wait-or-see]
  const bool slow = lendToStoppedOwner(m.sched, *slot_, lock) || slot_->waiters.best() < level_;
  spins_ = !slow && m.sched.procs.count() > 1;
  began_ = nanotime();
  m.locks.waiting = true;
  batchIfLate(m, level_);
  beginSyscall(*g, *static_cast<void**>(__builtin_frame_address(0)),
               slow ? Expect::kSlow : Expect::kQuick);
}

bool LockWait::spin() const noexcept {
  if (g_ == nullptr) return false;
  while (slot_->waiters.best() < level_ && nanotime() - began_ < kLongestGivingWay)
    napThread(kGivingWayStep);
  for (int i = 0; i < 8; ++i) arch::relax();
  return spins_ && nanotime() - began_ < kSyscallGrace;
}

bool LockWait::wouldHoldUpOthers() const noexcept {
  if (g_ == nullptr || g_->m->locks.count() > 1) return false;
  if (slot_->waiters.best() < level_) return true;
  const Sched& sched = *g_->sched;
  return g_->m->ownership.sample().mode() == Mode::kLost && !sched.world.isOver() &&
         (sched.global.levels() & before(level_ + 1)) != 0;
}

LockWait::~LockWait() {
  if (g_ == nullptr) return;
  slot_->waiters.change(level_, kLastLevel);
  --g_->sched->lockTable.waiters;
  const bool hasP = endSyscall(*g_) || regainP(*g_, MayMove::kNo, /*preempted=*/false);
  g_->m->locks.waiting = false;
  if (crossOut(*g_, hasP ? Mode::kUser : Mode::kLost)) stepAside(*g_, MayMove::kNo);
}

}  // namespace gort::detail
