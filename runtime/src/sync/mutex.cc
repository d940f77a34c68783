// Mutex. A free lock goes to whoever asks first, since handing it to a parked waiter would make
// each unlock cost a switch. Only a waiter that has been kept out for a millisecond is handed it.
//
// Invariant: kQueued is set while the queue has a waiter, and changes only under the queue's lock.
// Only while it is set does anyone borrow: the owner, or else the waiter that was woken to be next.
// Go counterpart: sync.Mutex, with its normal and starvation modes.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/loan.h"
#include "sync/waiter.h"

namespace gort {

using namespace detail;

void Mutex::lendTo(Owner owner) noexcept {
  if (loan_.ownerCount != 0) {
    if (borrower_ == owner) return;
    removeOwner(loan_, borrower_);
  }
  loan_.owners = &borrower_;
  if (owner != 0) addOwner(loan_, owner);
}

Result<> Mutex::lockSlow(const Deadline& by) {
  Owner self = callingOwner();
  for (Nanos since = 0;;) {
    Waiter waiter(by);
    const Section section(MayMove::kYes);
    Lender lender(waiters_, loan_);
    do {
      spinLock(waiters_.lock);
      const std::uint64_t others = waiters_.list.empty() ? 0 : kQueued;
      std::uint64_t seen = state_.load(std::memory_order_relaxed);
      while (!state_.compare_exchange_weak(
          seen, (seen & kLocked) != 0 ? seen | kQueued : self | kLocked | others,
          std::memory_order_acq_rel)) {
      }
      if ((seen & kLocked) == 0) {
        lender.withdraw();
        lendTo(others != 0 ? self : 0);
        spinUnlock(waiters_.lock);
        return {};
      }
      lendTo(seen & ~(kLocked | kQueued));
    } while (!lender.lend());

    const bool first = since == 0;
    if (first) since = nanotime();
    WaitNode node{.waiter = &waiter, .slot = &self, .since = since};
    if (!first) waiters_.list.pushFront(node);
    const std::error_code error = waitIn(waiters_, node, WaitReason::kMutex);
    spinLock(waiters_.lock);
    lender.withdraw();
    spinUnlock(waiters_.lock);
    if (error || node.granted) return error;
  }
}

void Mutex::unlockSlow() noexcept {
  const Section section(MayMove::kNo);
  for (;;) {
    spinLock(waiters_.lock);
    GORT_CHECK(state_.load(std::memory_order_relaxed) & kLocked, "unlock of an unlocked Mutex");
    if (WaitNode* node = claimFront(waiters_.list)) {
      const Owner next = *static_cast<const Owner*>(node->slot);
      const std::uint64_t others = waiters_.list.empty() ? 0 : kQueued;
      node->granted = nanotime() - node->since >= kMilli;
      lendTo(others != 0 ? next : 0);
      state_.store((node->granted ? next | kLocked : 0) | others, std::memory_order_release);
      spinUnlock(waiters_.lock);
      return node->waiter->wake();
    }
    // The waiters gave up. With none left the next owner may destroy the mutex, so unlock it last.
    lendTo(0);
    std::uint64_t mine = state_.fetch_and(~kQueued, std::memory_order_relaxed) & ~kQueued;
    spinUnlock(waiters_.lock);
    if (state_.compare_exchange_strong(mine, 0, std::memory_order_release)) return;
  }
}

}  // namespace gort
