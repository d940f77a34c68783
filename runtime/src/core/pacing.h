// Pauses the later levels as policy/pacer.h decides, while the process has a CPU quota and some G
// waits for a socket or a timer. A paused level counts as empty, so its Ps go idle in the poller.
//
// Invariant: while a level is paused a timer is set that ends the pause, so it strands no G.
#pragma once

#include "core/timers.h"
#include "policy/pacer.h"

namespace gort::detail {

class Pacing : Timer {
 public:
  Pacing() noexcept : Timer(onTimer) {}

  Levels paused() const noexcept { return paused_; }
  /// The longest that a G may compute before its P must decide again. kNever without a quota.
  Nanos step() const noexcept { return step_; }
  bool isDue(Nanos now) const noexcept { return step_ != kNever && now >= decideAt_; }
  bool hasTimer() const noexcept { return pending(); }

  /// From the M that has `timers`. Returns when the pause ends, if that is now their first; else 0.
  Nanos decide(bool needed, const Slices& slices, Timers& timers) noexcept;

  /// From the housekeeper. `throttles` counts the periods in which the kernel stopped the cgroup.
  void follow(Quota quota, std::uint64_t throttles, int procs) noexcept;

  /// In CPUs; 0 if there is none.
  double quota() const noexcept { return cpus_; }
  std::uint64_t pauses() const noexcept { return pauses_; }
  /// As of the last follow().
  std::uint64_t throttles() const noexcept { return throttles_; }
  /// The end of the last pause, or when the kernel was last found to have stopped the cgroup.
  Nanos bittenUntil() const noexcept { return bittenUntil_; }

 private:
  static Nanos onTimer(Timer& self, Nanos now, GList& woken) noexcept;

  Relaxed<Levels> paused_;  // set under lock_ with the timer stopped, and cleared by the timer
  Relaxed<Nanos> step_{kNever};
  Relaxed<Nanos> decideAt_;
  Relaxed<double> cpus_;
  Relaxed<Nanos> bittenUntil_;  // these three change under lock_
  Counter pauses_;
  Counter throttles_;

  Lock lock_;  // taken before a P's timers
  Pacer pacer_ GORT_GUARDED_BY(lock_);
};

}  // namespace gort::detail
