#include "sched/convoy.h"

#include <utility>

#include "sched/service.h"

namespace gort::detail {
namespace {

G* takeHeld(GlobalQueue& global, const G* g) noexcept GORT_REQUIRES(schedLock) {
  const Level level = g != nullptr ? g->queuedIn.get() : kTaken;
  if (level == kTaken || level == kOnItsWay) return nullptr;
  // One that has let go of its thread owns no such lock.
  return global.take(level, [g](const G& each) { return &each == g && each.binding.isHeld(); });
}

}  // namespace

void queueLockWaiter(SchedLock& lock, LockWait wait, G& g) noexcept {
  if (wait.count > 1) {  // running the owner did not help, so give every held G a turn
    g.account.job.turnLeft = 0;
    return lock->global.pushBack(g.loans.best(), g);
  }
  if (wait.owner == nullptr) wait.owner = std::exchange(lock->detached.lastHeld, nullptr);
  G* owner = takeHeld(lock->global, wait.owner);
  const Level level = levelOf(lock->settings, g);
  lock->global.pushFront(level, g);
  if (owner == nullptr) return;
  owner->account.job.turnLeft = lock->settings.slices.shortest();
  lock->global.pushFront(std::min(level, owner->loans.best()), *owner);
}

}  // namespace gort::detail
