// How a goroutine or a plain thread waits in the queue of a lock, a counter or a channel.
//
// Invariant: exactly one party claims a waiter: a waker, its timer or its stop request. Only the
// claimant writes its outcome and wakes it. A waiter that can be claimed in one way only, under the
// queue's lock, skips the atomics: it releases that lock after it has left its stack.
// Go counterpart: sudog, selectDone.
#pragma once

#include <gort/deadline.h>
#include <gort/detail/wait_queue.h>
#include <gort/internal/park.h>
#include <gort/internal/timer.h>

#include <optional>

#include "os/futex.h"

namespace gort::detail {

/// For a waiter that has given up. A waker may have taken the node off, and failed to claim it.
inline void unlink(WaitList& list, WaitNode& node) noexcept {
  if (list.contains(node)) list.remove(node);
}

/// Takes off the first node whose waiter can still be claimed, and claims it. The caller must wake
/// it, best after unlocking. Null if there is none.
WaitNode* claimFront(WaitList& list) noexcept;

/// One wait. Make it before the Section, and let it outlive that: a stop_callback takes a lock of
/// libstdc++'s, which a held G may own.
class Waiter : Timer {
 public:
  /// `contested`: it will be in several queues, or in none.
  explicit Waiter(const Deadline& by, bool contested = false) noexcept;
  ~Waiter() {
    if (onStop_) dropStopCallback();
  }

  /// In a Section that may move, with the node queued. Releases `lock`, which only a contested
  /// waiter may omit, and waits.
  /// Returns zero if a waker claimed it; otherwise the caller must unlink the node.
  std::errc wait(WaitReason reason, std::atomic<bool>* lock) noexcept;

  /// The node through which it was claimed.
  WaitNode* claimedThrough() const noexcept { return through_; }

  /// Claims it for a waker. False if it is too late.
  bool claim(WaitNode& through) noexcept;

  /// From the claimant, which must not touch it or its nodes afterwards.
  void wake() noexcept {
    if (G* g = release()) ready(*g);
  }
  /// The same, but returns the G to make ready, if there is one.
  G* release() noexcept;

 private:
  enum Claim : std::uint32_t { kOpen, kWaker, kTimeout, kStop };
  enum Phase : std::uint32_t { kAwake, kAsleep, kReleased };

  struct OnStop {
    Waiter* waiter;
    void operator()() const noexcept;
  };

  static Nanos onTimer(Timer& self, Nanos now, GList& woken) noexcept;
  bool claimAs(Claim claim) noexcept;
  void sleepAsGoroutine(WaitReason reason) noexcept;
  void sleepAsThread() noexcept;
  void addStopCallback(const std::stop_token& token) noexcept;
  void dropStopCallback() noexcept;

  G* g_ = nullptr;  // null: a plain thread
  WaitNode* through_ = nullptr;
  Nanos until_ = kNever;
  bool contested_ = false;
  std::atomic<Claim> claim_{kOpen};
  std::atomic<std::uint32_t> phase_{kAwake};
  std::optional<std::stop_callback<OnStop>> onStop_;
};

/// Waits in `queue`, at the back unless the node is there already. The caller has taken its lock,
/// and no longer has it afterwards.
std::error_code waitIn(WaitQueue& queue, WaitNode& node, WaitReason reason) noexcept;

/// Claims every waiter of the list. Pass the result to wakeClaimed(), best after unlocking.
WaitList claimAll(WaitList& list) noexcept;
/// The same for the first `most`, which it lowers by the number claimed.
WaitList claimUpTo(WaitList& list, std::int64_t& most) noexcept;
void wakeClaimed(WaitList claimed) noexcept;

}  // namespace gort::detail
