#include "preempt/convoy.h"

#include <utility>

#include "sched/lanes.h"

namespace gort::detail {
namespace {

G* takeLastHeld(SchedLock& lock) noexcept {
  G* g = std::exchange(lock->lastHeld, nullptr);
  if (g == nullptr) return nullptr;
  for (const Lane lane : {kNewlyLong, kLong}) {
    if (lock->global.extractHeld(lane, g) != nullptr) return g;
  }
  return nullptr;
}

}  // namespace

void queueLockWaiter(SchedLock& lock, const P& p, G& g, int waits) noexcept {
  if (waits > 1) return queueLast(lock, g);  // the guess was wrong, so give every held G a turn
  const Lane lane = std::max(p.slice.lane.get(), kNewlyLong);
  if (p.slice.lane < kNewlyLong) g.sliceLeft = lock->policy.probation;
  G* owner = takeLastHeld(lock);
  lock->global.pushFront(lane, g);
  if (owner != nullptr) {
    owner->sliceLeft = lock->policy.firstSlice / 2;
    lock->global.pushFront(lane, *owner);
  }
}

}  // namespace gort::detail
