// Invariant: a waiter is queued before its Mutex is released, so no notification falls between.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/waiter.h"

namespace gort {

using namespace detail;

Result<> Cond::wait(std::unique_lock<Mutex>& held, const Deadline& by) {
  GORT_CHECK(held.owns_lock(), "Cond::wait without its Mutex");
  std::error_code error;
  {
    Waiter waiter(by);
    const Section section(MayMove::kYes);
    spinLock(waiters_.lock);
    held.mutex()->unlock();
    WaitNode node{.waiter = &waiter};
    error = waitIn(waiters_, node, WaitReason::kCond);
  }
  held.mutex()->lock();
  return error;
}

void Cond::notify(std::int64_t most) noexcept {
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  const WaitList claimed = claimUpTo(waiters_.list, most);
  spinUnlock(waiters_.lock);
  wakeClaimed(claimed);
}

}  // namespace gort
