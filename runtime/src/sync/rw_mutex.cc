// RwMutex serves in order of arrival, and lets neighbouring readers in together.
//
// Invariant: the first waiter cannot be let in. Whoever changes that lets it in.
#include <gort/internal/check.h>
#include <gort/sync.h>

#include <algorithm>
#include <new>

#include "sync/loan.h"
#include "sync/waiter.h"

namespace gort {

using namespace detail;

namespace {

constexpr std::int64_t kWriter = -1;

// Finding one that leaves takes a search.
constexpr std::size_t kMostOwners = 1024;

// What a waiter's node points to.
struct Request {
  bool writer;
  Owner owner;
};

}  // namespace

void RwMutex::count(int users) noexcept {
  users_.store(users_.load(std::memory_order_relaxed) + users, std::memory_order_relaxed);
}

bool RwMutex::mayEnter(bool writer) const noexcept {
  return holders_ != kWriter && (!writer || holders_ == 0);
}

void RwMutex::admit(bool writer, Owner owner) noexcept {
  holders_ = writer ? kWriter : holders_ + 1;
  loan_.owners = moreOwners_ != nullptr ? moreOwners_ : fewOwners_.data();
  if (loan_.ownerCount < room_) addOwner(loan_, owner);
}

void RwMutex::admitAndUnlock() noexcept {
  WaitList claimed;
  while (WaitNode* node = waiters_.list.front()) {
    const Request request = *static_cast<const Request*>(node->slot);
    if (!mayEnter(request.writer)) break;
    waiters_.list.remove(*node);
    if (!node->waiter->claim(*node)) continue;
    admit(request.writer, request.owner);
    claimed.pushBack(*node);
  }
  spinUnlock(waiters_.lock);
  wakeClaimed(claimed);
}

// Outside any Section, since it allocates. Readers for whom there is no room only borrow nothing.
void RwMutex::makeRoom(std::size_t owners) noexcept {
  Owner* spare = new (std::nothrow) Owner[owners];
  {
    const Section section(MayMove::kNo);
    spinLock(waiters_.lock);
    if (spare != nullptr && owners > room_) spare = moveOwners(spare, owners);
    spinUnlock(waiters_.lock);
  }
  delete[] spare;
}

// A static one may still be used afterwards, by a thread that outlives main().
void RwMutex::giveUpRoom() noexcept {
  Owner* spare = nullptr;
  {
    const Section section(MayMove::kNo);
    spinLock(waiters_.lock);
    spare = moveOwners(nullptr, fewOwners_.size());
    spinUnlock(waiters_.lock);
  }
  delete[] spare;
}

// Returns the array that they have left, if it was on the heap.
Owner* RwMutex::moveOwners(Owner* more, std::size_t room) noexcept {
  while (loan_.ownerCount > room) removeOwner(loan_, loan_.owners[loan_.ownerCount - 1]);
  Owner* to = more != nullptr ? more : fewOwners_.data();
  std::copy_n(loan_.owners, loan_.ownerCount, to);
  loan_.owners = to;
  room_ = room;
  return std::exchange(moreOwners_, more);
}

Result<> RwMutex::enter(bool writer, const Deadline* by) noexcept {
  const std::size_t room = room_.load(std::memory_order_relaxed);
  if (!writer && users_.load(std::memory_order_relaxed) >= room && room < kMostOwners) {
    makeRoom(std::min(8 * room, kMostOwners));
  }
  Request request{writer, callingOwner()};
  const Deadline never;
  Waiter waiter(by != nullptr ? *by : never);
  const Section section(by != nullptr ? MayMove::kYes : MayMove::kNo);
  std::optional<Lender> lender;
  for (;;) {
    spinLock(waiters_.lock);
    const bool enters = waiters_.list.empty() && mayEnter(writer);
    if (enters || by == nullptr) {
      if (lender) lender->withdraw();
      if (enters) admit(writer, request.owner), count(1);
      spinUnlock(waiters_.lock);
      return enters ? Result<>() : std::errc::operation_would_block;
    }
    if (!lender) lender.emplace(waiters_, loan_);
    if (lender->lend()) break;
  }
  count(1);
  WaitNode node{.waiter = &waiter, .slot = &request};
  const std::error_code error = waitIn(waiters_, node, WaitReason::kRwMutex);
  spinLock(waiters_.lock);
  lender->withdraw();
  if (error) count(-1);
  admitAndUnlock();  // if we gave up, we may have been keeping readers out
  return error;
}

void RwMutex::leave(bool writer) noexcept {
  const Section section(MayMove::kNo);
  spinLock(waiters_.lock);
  GORT_CHECK(!writer || holders_ == kWriter, "unlock of an RwMutex that no writer holds");
  GORT_CHECK(writer || holders_ > 0, "unlock_shared of an RwMutex that no reader holds");
  holders_ = writer ? 0 : holders_ - 1;
  count(-1);
  // One goroutine may unlock for another, and there is no telling for which.
  if (!removeOwner(loan_, callingOwner()) && loan_.ownerCount > holders_) {
    removeOwner(loan_, loan_.owners[0]);
  }
  admitAndUnlock();
}

}  // namespace gort
