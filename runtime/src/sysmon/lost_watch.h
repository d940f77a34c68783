// The Ms that lost their P while asleep in a goroutine's own code. Nothing tells us when one wakes,
// so sysmon polls their CPU clocks, and stops those that compute again. Until then the number of Ps
// is a soft limit on parallelism.
//
// Not chosen: a CPU-time timer for each. It fires on the kernel's tick, milliseconds late, and its
// signal cannot be withheld from a thread that has gone back to sleep.
#pragma once

#include "core/sched.h"
#include "os/procfs.h"

namespace gort::detail {

class LostWatch {
 public:
  LostWatch(Sched& sched, ThreadProbe& probe) noexcept : sched_(sched), probe_(probe) {}

  void add(M& m, Nanos now) noexcept;

  /// Does what is due, and returns when to call it again. `busy`: some P is in use.
  Nanos check(Nanos now, bool busy) noexcept;

 private:
  bool stopThoseThatCompute() noexcept;
  bool stopAll(Nanos now) noexcept;
  void askToStop(M& m) noexcept;

  Sched& sched_;
  ThreadProbe& probe_;
  List<Watch> lost_;
  Nanos lastNews_ = 0;
  Nanos checkAt_ = 0;
};

}  // namespace gort::detail
