// The scheduler's side of the poller. One idle M at a time waits there, for sockets and timers.
// Go counterpart: lastpoll, pollUntil, netpollBreak.
#pragma once

#include <gort/internal/poller.h>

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

  // These two need a poller.
  GList poll(Nanos now) noexcept {
    lastPoll_ = now;
    return poller_.load(std::memory_order_acquire)->poll(0);
  }
  int readinessFd() const noexcept { return poller_.load()->readinessFd(); }

  Nanos lastPoll() const noexcept { return lastPoll_; }
  void notePoll(Nanos now) noexcept { lastPoll_ = now; }
  /// When the M that waits will wake by itself; 0 if none waits.
  Nanos waitingUntil() const noexcept { return until_.load(); }

  /// Makes the caller the M that waits, until kNever. Returns 0 if that worked, else
  /// waitingUntil().
  Nanos tryEnter() noexcept {
    Nanos until = 0;
    until_.compare_exchange_strong(until, kNever);
    return until;
  }
  /// After tryEnter(). Returns parked Gs.
  GList waitAndLeave(Nanos until) noexcept {
    until_.store(until);
    GList ready;
    if (Poller* poller = poller_.load()) {
      ready = poller->poll(until);
    } else {
      standIn_.wait(until);
    }
    until_.store(0);
    return ready;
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
  Note standIn_;  // where the M waits while no socket is in use
};

}  // namespace gort::detail
