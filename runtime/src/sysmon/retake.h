// Gives away the P of an M that is outside the runtime and not using it.
// Go counterpart: retake.
#pragma once

#include "sched/sched.h"
#include "sched/syscall.h"

namespace gort::detail {

/// `seen` is kUser or kSyscall. Returns false if the M has been in the runtime since.
inline bool retake(SchedLock& lock, M& m, Ownership::Seen seen) noexcept {
  if (!m.ownership.take(seen)) return false;
  loseP(lock, m);
  return true;
}

}  // namespace gort::detail
