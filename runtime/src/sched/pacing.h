// Pauses the later levels as policy/pacer.h decides, while the process has a CPU quota and some G
// waits for a socket or a timer. A paused level counts as empty, so its Ps go idle in the poller.
//
// Invariant: while a level is paused a timer is set that ends the pause, so it strands no G.
#pragma once

#include <gort/internal/timer.h>

#include "base/atomics.h"
#include "base/futex.h"
#include "policy/pacer.h"

namespace gort::detail {

struct P;
struct Sched;

class Pacing : Timer {
 public:
  explicit Pacing(Sched& sched) noexcept : Timer(onTimer), sched_(sched) {}

  Levels paused() const noexcept { return paused_; }
  /// The longest that a G may compute before its P must decide again. kNever without a quota.
  Nanos step() const noexcept { return step_; }
  /// Whether a pause would be of use to anyone.
  bool applies() const noexcept;

  /// From the M that has `p`.
  void update(P& p, Nanos now) noexcept {
    if (step_ != kNever && now >= decideAt_) decide(p, now);
  }

  /// From the steward. `throttles` counts the periods in which the kernel has stopped the cgroup.
  void follow(Quota quota, std::uint64_t throttles, int procs) noexcept;

  /// In CPUs; 0 if there is none.
  double quota() const noexcept { return cpus_; }
  std::uint64_t pauses() const noexcept { return pauses_; }

 private:
  static Nanos onTimer(Timer& self, Nanos now, GList& woken) noexcept;
  void decide(P& p, Nanos now) noexcept;

  Sched& sched_;
  Relaxed<Levels> paused_;  // set under lock_ with the timer stopped, and cleared by the timer
  Relaxed<Nanos> step_{kNever};
  Relaxed<Nanos> decideAt_;
  Relaxed<double> cpus_;
  Counter pauses_;

  Lock lock_;  // taken before a P's timers
  Pacer pacer_;
  std::uint64_t throttles_ = 0;
};

}  // namespace gort::detail
