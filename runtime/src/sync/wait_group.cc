// Invariant: the count reaches zero only under the queue's lock, and wait() reads it only there. So
// a waiter may destroy the group as soon as it returns.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/waiter.h"

namespace gort {

using namespace detail;

void WaitGroup::add(std::int64_t delta) noexcept {
  for (std::int64_t count = count_.load(std::memory_order_relaxed); count + delta > 0;) {
    if (count_.compare_exchange_weak(count, count + delta, std::memory_order_release)) return;
  }
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  const std::int64_t count = count_.fetch_add(delta, std::memory_order_acq_rel) + delta;
  GORT_CHECK(count >= 0, "negative WaitGroup count");
  const WaitList claimed = count == 0 ? claimAll(waiters_.list) : WaitList{};
  spinUnlock(waiters_.lock);
  wakeClaimed(claimed);
}

Result<> WaitGroup::wait(const Deadline& by) {
  Waiter waiter(by);
  const Section section(MayMove::kYes);
  spinLock(waiters_.lock);
  if (count_.load(std::memory_order_acquire) == 0) {
    spinUnlock(waiters_.lock);
    return {};
  }
  WaitNode node{.waiter = &waiter};
  return waitIn(waiters_, node, WaitReason::kWaitGroup);
}

}  // namespace gort
