// When the runtime asks things of the kernel's scheduler, so that sysmon gets a busy core when it
// wakes. It needs Options::shortKernelSlice, and that the program has no policy of its own.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// Before an M waits for a P. It undoes this before it waits in the poller or in blocking().
///
/// While Ps pass among held Gs, a woken M would push aside its waker, which was about to sleep. The
/// kernel credits the waker for that wait, and later lets it run ahead of sysmon until the next
/// tick. Under SCHED_BATCH no M pushes another aside, and a short slice caps the credit.
inline void batchAmongHeldGs(M& m) noexcept {
  if (m.sched.settings.hintsKernel && m.sched.detached.held > 1) m.thread.setBatch(true);
}

/// Before an M sleeps on a lock. Woken by the unlock, a hog would push aside the request that made
/// it.
inline void batchIfLate(M& m, Level level) noexcept {
  m.thread.setBatch(m.sched.settings.hintsKernel && level > 0 && m.lockedG == nullptr);
}

/// Before the caller hands its P to `to`, which sleeps, and goes to sleep itself. The kernel would
/// see no idle core, and queue `to` behind a hog on its old one while the caller's falls idle.
inline void bringToThisCore(M& to) noexcept {
  const Procs& procs = to.sched.procs;
  if (to.sched.settings.hintsKernel && procs.count() > 1 && procs.idle() <= 1) {
    to.thread.bringToThisCore();
  }
}

}  // namespace gort::detail
