// Mutex. A free lock goes to whoever asks first, since handing it to a parked waiter would make
// each unlock cost a switch. Only a waiter that has been kept out for a millisecond is handed it.
//
// Invariant: kQueued is set while the queue has a waiter, and changes only under the queue's lock.
// Go counterpart: sync.Mutex, with its normal and starvation modes.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/waiter.h"

namespace gort {

using namespace detail;

Result<> Mutex::lockSlow(const Deadline& by) {
  for (Nanos since = 0;;) {
    Waiter waiter(by);
    const Section section(MayMove::kYes);
    const bool first = since == 0;
    if (first) since = nanotime();
    spinLock(waiters_.lock);
    if ((state_.fetch_or(kLocked | kQueued, std::memory_order_acquire) & kLocked) == 0) {
      if (waiters_.list.head == nullptr) state_.store(kLocked, std::memory_order_relaxed);
      spinUnlock(waiters_.lock);
      return {};
    }
    WaitNode node{.waiter = &waiter, .since = since};
    if (!first) pushFront(waiters_.list, node);
    if (const std::error_code error = waitIn(waiters_, node, WaitReason::kMutex)) return error;
    if (node.granted) return {};
  }
}

void Mutex::unlockSlow() noexcept {
  const Section section(MayMove::kNo);
  for (;;) {
    spinLock(waiters_.lock);
    GORT_CHECK(state_.load(std::memory_order_relaxed) & kLocked, "unlock of an unlocked Mutex");
    if (WaitNode* node = claimFront(waiters_.list)) {
      node->granted = nanotime() - node->since >= kMilli;
      state_.store((node->granted ? kLocked : 0) | (waiters_.list.head != nullptr ? kQueued : 0),
                   std::memory_order_release);
      spinUnlock(waiters_.lock);
      return node->waiter->wake();
    }
    // The waiters gave up. With none left the next owner may destroy the mutex, so unlock it last.
    state_.store(kLocked, std::memory_order_relaxed);
    spinUnlock(waiters_.lock);
    std::uint32_t expected = kLocked;
    if (state_.compare_exchange_strong(expected, 0, std::memory_order_release)) return;
  }
}

}  // namespace gort
