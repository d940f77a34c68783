// Where a socket's reader, or its writer, waits: one word with the parked G and two flags.
//
// Invariant: a flag stays until the waiter takes it, so an event that comes before the park is not
// lost; and only the notifier that sets the first flag wakes the G, so it is woken once.
// Go counterpart: pollDesc's rg and wg.
#pragma once

#include <atomic>
#include <cstdint>

namespace gort::net::detail {

/// A `Waiter` is aligned to four bytes or more. `Atomic` is a parameter so that a model checker can
/// run this code.
template <class Waiter, class Atomic = std::atomic<std::uintptr_t>>
class PollSlot {
 public:
  enum Flag : std::uintptr_t {
    kEvent = 1,  ///< From epoll.
    kPoke = 2,   ///< The socket was closed, or the deadline may have passed.
  };

  /// The waiter, once it has left its stack. False if it should go on instead.
  bool tryPark(Waiter& self) noexcept {
    std::uintptr_t expected = 0;  // [slot-park] acquired in notify()
    return word_.compare_exchange_strong(expected, reinterpret_cast<std::uintptr_t>(&self),
                                         std::memory_order_release, std::memory_order_relaxed);
  }

  /// The waiter, before it looks at the socket again. Returns the flags.
  std::uintptr_t take() noexcept {
    return word_.exchange(0, std::memory_order_acquire) & kFlags;  // [slot-notify]
  }

  bool flagged() const noexcept { return word_.load(std::memory_order_relaxed) != 0; }

  /// Returns the waiter that the caller must wake, if any.
  Waiter* notify(Flag flag) noexcept {
    // [slot-notify] [slot-park]
    const std::uintptr_t before = word_.fetch_or(flag, std::memory_order_acq_rel);
    return (before & kFlags) == 0 ? reinterpret_cast<Waiter*>(before) : nullptr;
  }

 private:
  static constexpr std::uintptr_t kFlags = kEvent | kPoke;

  Atomic word_{0};
};

}  // namespace gort::net::detail
