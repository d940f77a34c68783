// Asks the kernel whether a thread is asleep. A signal would break its sleep with EINTR.
//
// Not chosen: the thread's CPU clock, which stands just as still while the thread waits for a core.
// It serves only where /proc cannot be read.
#pragma once

#include <array>
#include <utility>

#include "sched/m.h"

namespace gort::detail {

class ThreadProbe {
 public:
  ThreadProbe() = default;
  ~ThreadProbe() { closeAll(); }
  ThreadProbe(const ThreadProbe&) = delete;
  ThreadProbe& operator=(const ThreadProbe&) = delete;

  bool isAsleep(M& m) noexcept;
  /// Whether it sleeps in a call that a signal could end. Page faults and locks are not such.
  bool isInterruptible(const M& m) noexcept;
  void closeAll() noexcept;
  /// Whether isAsleep() has been called since the last time.
  bool takeUsed() noexcept { return std::exchange(used_, false); }

 private:
  // Opening costs twice as much as reading, and the same few threads are asked about again.
  struct File {
    int tid = 0;
    long fd = -1;
  };
  char readState(const M& m) noexcept;

  std::array<File, 32> files_;
  bool used_ = false;
};

/// The address of the glibc lock that the thread sleeps on (a mutex, malloc's or stdio's), or 0.
/// A signal leaves no trace on such a wait.
std::uintptr_t awaitedLock(const M& m) noexcept;

/// How often the thread has gone to sleep; 0 if that cannot be read.
long sleepsOf(const M& m) noexcept;

/// 0 if the thread has gone.
Nanos cpuTimeOf(const M& m) noexcept;

}  // namespace gort::detail
