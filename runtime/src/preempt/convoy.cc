#include "preempt/convoy.h"

#include <utility>

#include "sched/lanes.h"

namespace gort::detail {
namespace {

G* takeHeld(SchedLock& lock, const G* g) noexcept {
  for (int lane = kOrdinary; g != nullptr && lane < kLanes; ++lane) {
    if (G* found = lock->global.extractHeld(static_cast<Lane>(lane), g)) return found;
  }
  return nullptr;
}

}  // namespace

void queueLockWaiter(SchedLock& lock, const P& p, G& g) noexcept {
  // Running the owner did not help, so give every held G a turn.
  if (p.lockWaits > 1) return queueLast(lock, g);
  const G* named = p.lockOwner;
  G* owner = takeHeld(lock, named != nullptr ? named : std::exchange(lock->lastHeld, nullptr));
  const Lane lane = std::max(p.slice.lane.get(), kNewlyLong);
  if (p.slice.lane < kNewlyLong) g.sliceLeft = lock->policy.probation;
  lock->global.pushFront(lane, g);
  if (owner == nullptr) return;
  owner->sliceLeft = lock->policy.firstSlice / 2;
  lock->global.pushFront(lane, *owner);
}

}  // namespace gort::detail
