// The storage that a lock or a channel needs for its waiters. Not part of the API.
#pragma once

#include <gort/detail/list.h>
#include <gort/run.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace gort::detail {

class Waiter;

/// A waiter's place in one queue. It lives on the waiter's stack.
struct WaitNode {
  Waiter* waiter = nullptr;
  Links<WaitNode> links;

  // What the queue's owner and the waiter tell each other.
  void* slot = nullptr;
  std::int64_t since = 0;
  bool granted = false;
};

using WaitList = List<WaitNode>;

struct WaitQueue {
  std::atomic<bool> lock{false};
  WaitList list;
};

/// Names a goroutine, also after its run() has ended. Its low bits are zero. 0: a plain thread.
using Owner = std::uint64_t;
Owner callingOwner() noexcept;

/// The level that a lock's waiters lend to its owners. Under the lock of its WaitQueue.
struct Loan {
  static constexpr std::uint8_t kNone = kLevels - 1;

  Owner* owners = nullptr;
  std::uint16_t ownerCount = 0;
  std::uint8_t level = kNone;                  ///< What each of them has been lent.
  std::array<std::uint16_t, kNone> waiters{};  ///< By level.
};

}  // namespace gort::detail
