#include "preempt/convoy.h"

#include <utility>

#include "sched/service.h"

namespace gort::detail {
namespace {

G* takeHeld(SchedLock& lock, const G* g) noexcept {
  if (g == nullptr) return nullptr;
  const Level level = g->queuedIn;
  G* found = level != kTaken && level != kOnItsWay ? lock->global.extract(level, g) : nullptr;
  if (found == nullptr || found->held) return found;
  lock->global.pushFront(level, *found);  // it has let go of its thread, and so of any lock
  return nullptr;
}

}  // namespace

void queueLockWaiter(SchedLock& lock, const P& p, G& g) noexcept {
  if (p.lockWaits > 1) {  // running the owner did not help, so give every held G a turn
    g.job.turnLeft = 0;
    return lock->global.pushBack(kLastLevel, g);
  }
  const G* named = p.lockOwner;
  G* owner = takeHeld(lock, named != nullptr ? named : std::exchange(lock->lastHeld, nullptr));
  const Level level = levelOf(lock->policy, g);
  lock->global.pushFront(level, g);
  if (owner == nullptr) return;
  owner->job.turnLeft = lock->policy.slices.shortest();
  lock->global.pushFront(level, *owner);
}

}  // namespace gort::detail
