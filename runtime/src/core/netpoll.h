// The scheduler's side of the poller. One idle M at a time waits there, for sockets and timers.
// Go counterpart: lastpoll, pollUntil, netpollBreak.
#pragma once

#include <gort/internal/poller.h>
#include <gort/internal/timesheet.h>

#include <numeric>

#include "base/atomics.h"
#include "os/futex.h"

namespace gort::detail {

class Netpoll {
 public:
  /// Returns false if there was one already.
  bool use(Poller& poller) noexcept {
    if (isInUse()) return false;
    poller_.store(&poller);
    standIn_.post();
    return true;
  }
  bool isInUse() const noexcept { return poller_.load(std::memory_order_relaxed) != nullptr; }
  /// Whether sockets are in use and no M is waiting for them.
  bool isUnattended() const noexcept { return isInUse() && waitingUntil() == 0; }

  struct Polled {
    GList woken;  ///< Still parked.
    Nanos at = 0;
    Nanos readyAt = 0;  ///< See WakeUp.
  };

  // These two need a poller.
  Polled poll(Nanos now) noexcept {
    lastPoll_ = now;
    const Nanos before = emptiedAt_;
    const Poller::Ready ready = poller_.load(std::memory_order_acquire)->poll(0);
    if (!ready.more) emptiedAt_ = now;
    if (ready.woken.empty()) return {};
    const Nanos at = nanotime();
    return {ready.woken, at, at - before <= 2 * kPollError ? std::midpoint(before, at) : 0};
  }
  int readinessFd() const noexcept { return poller_.load()->readinessFd(); }

  Nanos lastPoll() const noexcept { return lastPoll_; }
  /// When the M that waits will wake by itself; 0 if none waits.
  Nanos waitingUntil() const noexcept { return until_.load(); }

  /// Makes the caller the M that waits, until kNever. Returns 0 if that worked, else
  /// waitingUntil().
  Nanos tryEnter() noexcept {
    Nanos until = 0;
    until_.compare_exchange_strong(until, kNever);
    return until;
  }
  /// After tryEnter().
  Polled waitAndLeave(Nanos until, Nanos now) noexcept {
    const Nanos before = emptiedAt_;
    until_.store(until);
    Poller::Ready ready;
    if (Poller* poller = poller_.load()) {
      ready = poller->poll(until);
    } else {
      standIn_.wait(until);
    }
    const Nanos at = nanotime();
    lastPoll_ = at;
    if (!ready.more) emptiedAt_ = at;
    until_.store(0);
    // After a long wait, the kernel may have been slow to run this thread.
    const bool slept = at - now > now - before;
    if (at - before > (slept ? kPollError : 2 * kPollError)) return {ready.woken, at, 0};
    return {ready.woken, at, slept ? at : std::midpoint(before, at)};
  }

  /// Call it after making `when` the first timer of a P.
  void wakeBy(Nanos when) noexcept {
    fullFence();  // [timer-or-see] We add and then read this; the M that waits does the reverse.
    if (when < until_.load(std::memory_order_relaxed)) interrupt();
  }
  void interrupt() noexcept {
    standIn_.post();  // too, since the M may have chosen it before the first socket was used
    if (Poller* poller = poller_.load()) poller->interrupt();
  }

 private:
  std::atomic<Poller*> poller_{nullptr};
  alignas(kCacheLine) std::atomic<Nanos> until_{0};
  Relaxed<Nanos> lastPoll_;
  Relaxed<Nanos> emptiedAt_;  // what a poll finds has become ready since
  Note standIn_;              // where the M waits while no socket is in use
};

}  // namespace gort::detail
