// The storage that a lock or a channel needs for its waiters. Not part of the API.
#pragma once

#include <atomic>
#include <cstdint>

namespace gort::detail {

class Waiter;

/// A waiter's place in one queue. It lives on the waiter's stack.
struct WaitNode {
  Waiter* waiter = nullptr;
  WaitNode* next = nullptr;
  WaitNode* previous = nullptr;
  bool queued = false;

  // What the queue's owner and the waiter tell each other.
  void* slot = nullptr;
  std::int64_t since = 0;
  bool granted = false;
};

struct WaitList {
  WaitNode* head = nullptr;
  WaitNode* tail = nullptr;
};

struct WaitQueue {
  std::atomic<bool> lock{false};
  WaitList list;
};

}  // namespace gort::detail
