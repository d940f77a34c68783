// The Ms that lost their P while asleep in a goroutine's own code. Nothing tells us when one wakes,
// so sysmon polls their CPU clocks, and stops those that compute again. Until then the number of Ps
// is a soft limit on parallelism.
//
// Not chosen: a CPU-time timer for each. It fires on the kernel's tick, milliseconds late, and its
// signal cannot be withheld from a thread that has gone back to sleep.
#pragma once

#include "sched/sched.h"
#include "sysmon/probe.h"

namespace gort::detail {

class LostWatch {
 public:
  bool empty() const noexcept { return count_ == 0; }
  void add(M& m) noexcept;

  /// Looks at the next few. Returns true if one of them was computing.
  bool check(Sched& sched, ThreadProbe& probe) noexcept;

  /// Asks each to stop, and returns true once none can take a step. A sleeper that a signal would
  /// wake with EINTR is left alone.
  bool stopAll(Sched& sched, ThreadProbe& probe, Nanos now) noexcept;

 private:
  void pushBack(M& m) noexcept;
  M& popFront() noexcept;

  M* head_ = nullptr;
  M* tail_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace gort::detail
