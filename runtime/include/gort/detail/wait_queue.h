// The storage that a lock or a channel needs for its waiters. Not part of the API.
#pragma once

#include <atomic>

namespace gort::detail {

struct WaitNode;

struct WaitList {
  WaitNode* head = nullptr;
  WaitNode* tail = nullptr;
};

struct WaitQueue {
  std::atomic<bool> lock{false};
  WaitList list;
};

}  // namespace gort::detail
