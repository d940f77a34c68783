// Invariant: there are no permits while anyone waits, so a newcomer cannot overtake.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/waiter.h"

namespace gort {

using namespace detail;

Semaphore::Semaphore(std::int64_t permits) : permits_(permits) {
  GORT_CHECK(permits >= 0, "negative Semaphore count");
}

Result<> Semaphore::acquire(const Deadline& by) {
  if (by.stopToken().stop_possible() && tryAcquire()) return {};
  Waiter waiter(by);
  const Section section(MayMove::kYes);
  spinLock(waiters_.lock);
  if (permits_ > 0) {
    --permits_;
    spinUnlock(waiters_.lock);
    return {};
  }
  WaitNode node{.waiter = &waiter};
  return waitIn(waiters_, node, WaitReason::kSemaphore);
}

bool Semaphore::tryAcquire() noexcept {
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  const bool got = permits_ > 0;
  if (got) --permits_;
  spinUnlock(waiters_.lock);
  return got;
}

void Semaphore::release(std::int64_t permits) noexcept {
  GORT_CHECK(permits >= 0, "negative Semaphore count");
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  const WaitList claimed = claimUpTo(waiters_.list, permits);
  GORT_CHECK(!__builtin_add_overflow(permits_, permits, &permits_), "Semaphore count overflow");
  spinUnlock(waiters_.lock);
  wakeClaimed(claimed);
}

}  // namespace gort
