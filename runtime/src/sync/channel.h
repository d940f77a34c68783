// A channel: a ring of items and two queues of waiters, under one lock.
//
// Invariant: receivers wait only while the ring is empty, and senders only while it is full. So a
// send to a waiting receiver may skip the ring without overtaking anything.
// Go counterpart: hchan.
#pragma once

#include <gort/detail/channel.h>

#include <cstring>

#include "sync/waiter.h"

namespace gort::detail {

class Channel {
 public:
  Channel(std::size_t itemSize, std::size_t items, void (*drop)(void*) noexcept);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  struct Attempt {
    std::errc error{};          ///< operation_would_block, or broken_pipe if it is closed.
    Waiter* partner = nullptr;  ///< Claimed. Wake it after unlocking.
  };

  // Under the lock.
  Attempt trySend(const void* item) noexcept {
    if (closed) return {std::errc::broken_pipe};
    if (WaitNode* receiver = claimFront(receivers)) {
      copy(receiver->slot, item);
      return grant(*receiver);
    }
    if (size == capacity) return {std::errc::operation_would_block};
    copy(at(size++), item);
    return {};
  }

  Attempt tryRecv(void* item) noexcept {
    WaitNode* sender = claimFront(senders);
    if (size > 0) {
      copy(item, at(0));
      head_ = head_ + 1 == capacity ? 0 : head_ + 1;
      --size;
      if (sender != nullptr) copy(at(size++), sender->slot);
    } else if (sender != nullptr) {
      copy(item, sender->slot);
    } else {
      return {closed ? std::errc::broken_pipe : std::errc::operation_would_block};
    }
    return sender != nullptr ? grant(*sender) : Attempt{};
  }

  Attempt attempt(bool sends, void* item) noexcept { return sends ? trySend(item) : tryRecv(item); }
  WaitList& waiters(bool sends) noexcept { return sends ? senders : receivers; }

  std::atomic<bool> lock{false};
  bool closed = false;
  std::size_t size = 0;
  const std::size_t capacity;
  WaitList senders;
  WaitList receivers;

 private:
  static Attempt grant(WaitNode& node) noexcept {
    node.granted = true;
    return {{}, node.waiter};
  }

  std::byte* at(std::size_t index) noexcept {
    index += head_;
    return &ring_[(index < capacity ? index : index - capacity) * itemSize_];
  }

  // The usual sizes are worth sparing a call.
  void copy(void* to, const void* from) const noexcept {
    asm("" : "+r"(to), "+r"(from));  // or GCC, seeing a smaller item, warns of the branch not taken
    if (itemSize_ == 8) {
      std::memcpy(to, from, 8);
    } else if (itemSize_ == 4) {
      std::memcpy(to, from, 4);
    } else {
      std::memcpy(to, from, itemSize_);
    }
  }

  std::size_t head_ = 0;
  const std::size_t itemSize_;
  void (*const drop_)(void*) noexcept;
  std::unique_ptr<std::byte[]> ring_;
};

}  // namespace gort::detail
