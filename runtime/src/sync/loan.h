// Priority inheritance: the owners of a lock run at the level of its best waiter.
//
// A G counts its loans by level, so that locks need not know of each other.
// Invariant [lend-or-see]: a lender adds to that count and then checks where the G is; a G is
// made runnable, or registers its own wait, and then the count is read. So a loan is either seen
// when the G is queued or waits, or the lender moves it or passes the loan on. A yield saves
// the fence, so a loan made in the same instant counts only from the G's next turn.
#pragma once

#include <gort/detail/wait_queue.h>

#include "core/g.h"

namespace gort::detail {

// Under the queue's lock, in a Section. The Loan must have room for another owner.
void addOwner(Loan& loan, Owner owner) noexcept;
/// False if it is not among them.
bool removeOwner(Loan& loan, Owner owner) noexcept;

/// Lends the caller's level for as long as it waits. Make it in a Section, and destroy it there,
/// but not under the queue's lock.
class Lender {
 public:
  Lender(WaitQueue& queue, Loan& loan) noexcept;
  ~Lender();
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;

  /// Under the queue's lock: counts the caller among the waiters, if it is not yet. Returns false,
  /// without the lock, if it had to let go of that to reach the owner of another.
  [[nodiscard]] bool lend() noexcept;
  /// Under the queue's lock.
  void withdraw() noexcept;

 private:
  bool recount() noexcept;
  void passOnAndUnlock(int depth) noexcept;

  WaitQueue& queue_;
  Loan& loan_;
  G* const g_;
  Level own_ = 0;
  bool passedOn_ = false;
  Level counted_ = kLevels;  // kLevels: not among the waiters
};

}  // namespace gort::detail
