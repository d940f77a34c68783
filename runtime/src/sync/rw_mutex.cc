// RwMutex serves in order of arrival, and lets neighbouring readers in together.
//
// Invariant: the first waiter cannot be let in. Whoever changes that lets it in.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include "sync/waiter.h"

namespace gort {

using namespace detail;

namespace {

constexpr std::int64_t kWriter = -1;

bool tryEnter(std::int64_t& holders, bool writer) noexcept {
  if (holders == kWriter || (writer && holders != 0)) return false;
  holders = writer ? kWriter : holders + 1;
  return true;
}

// Unlocks the queue. A writer's node has a slot.
void admitAndUnlock(WaitQueue& queue, std::int64_t& holders) noexcept {
  WaitList claimed;
  while (WaitNode* node = queue.list.head) {
    std::int64_t after = holders;
    if (!tryEnter(after, node->slot != nullptr)) break;
    unlink(queue.list, *node);
    if (!node->waiter->claim(*node)) continue;
    holders = after;
    pushBack(claimed, *node);
  }
  spinUnlock(queue.lock);
  wakeClaimed(claimed);
}

}  // namespace

Result<> RwMutex::enter(bool writer, const Deadline* by) noexcept {
  const Deadline never;
  Waiter waiter(by != nullptr ? *by : never);
  const Section section(by != nullptr ? MayMove::kYes : MayMove::kNo);
  spinLock(waiters_.lock);
  const bool entered = waiters_.list.head == nullptr && tryEnter(holders_, writer);
  if (entered || by == nullptr) {
    spinUnlock(waiters_.lock);
    return entered ? Result<>() : std::errc::operation_would_block;
  }
  WaitNode node{.waiter = &waiter, .slot = writer ? this : nullptr};
  const std::error_code error = waitIn(waiters_, node, WaitReason::kRwMutex);
  if (error) {  // we may have been keeping readers out
    spinLock(waiters_.lock);
    admitAndUnlock(waiters_, holders_);
  }
  return error;
}

void RwMutex::leave(bool writer) noexcept {
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  GORT_CHECK(!writer || holders_ == kWriter, "unlock of an RwMutex that no writer holds");
  GORT_CHECK(writer || holders_ > 0, "unlock_shared of an RwMutex that no reader holds");
  holders_ = writer ? 0 : holders_ - 1;
  admitAndUnlock(waiters_, holders_);
}

}  // namespace gort
