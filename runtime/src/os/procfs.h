// What /proc tells of this process's threads: above all whether one is asleep, since a signal would
// break its sleep with EINTR.
//
// Not chosen: the thread's CPU clock, which stands just as still while the thread waits for a core.
// It serves only where /proc cannot be read.
#pragma once

#include <array>
#include <utility>

#include "os/thread.h"

namespace gort::detail {

class ThreadProbe {
 public:
  ThreadProbe() = default;
  ~ThreadProbe() { closeAll(); }
  ThreadProbe(const ThreadProbe&) = delete;
  ThreadProbe& operator=(const ThreadProbe&) = delete;

  /// The caller keeps `cpuTime` for the thread, from one call to the next. `couldRun`: for how much
  /// of the time between them it has had a P.
  bool isAsleep(const Thread& thread, Nanos& cpuTime, Nanos couldRun = 0) noexcept;
  /// Whether it sleeps in a call that a signal could end. Page faults and locks are not such.
  bool isInterruptible(const Thread& thread) noexcept;
  void closeAll() noexcept;
  /// Whether isAsleep() has been called since the last time.
  bool takeUsed() noexcept { return std::exchange(used_, false); }

 private:
  // Opening costs twice as much as reading, and the same few threads are asked about again.
  struct File {
    int tid = 0;
    long fd = -1;
  };
  char readState(const Thread& thread) noexcept;

  std::array<File, 32> files_;
  bool used_ = false;
};

/// How often the thread has gone to sleep; 0 if that cannot be read.
long sleepsOf(const Thread& thread) noexcept;

/// 0 if that cannot be read.
int countThreads() noexcept;

}  // namespace gort::detail
