// What the runtime asks of the kernel's scheduler, so that sysmon gets a busy core when it wakes.
// None of it needs privilege. It is off with Options::shortKernelSlice, or if the program has
// chosen a scheduling policy of its own.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// For sysmon. Since Linux 6.12 a thread with a short slice goes first; older kernels ignore it.
void askForShortKernelSlice() noexcept;

/// Whether the calling thread has the default policy.
bool hasDefaultKernelPolicy() noexcept;

void setRelayPolicy(M& m, bool on) noexcept;

/// Before an M waits for a P.
///
/// While Ps are relayed among held Gs, a woken M would push aside its waker, which was about to
/// sleep. The kernel credits the waker for that wait, and later lets it run ahead of sysmon until
/// the next tick. Under SCHED_BATCH no M pushes another aside, and a short slice caps the credit.
inline void joinRelay(M& m) noexcept {
  if (!m.inRelay && m.sched.hintsKernel && m.sched.heldGs > 1) setRelayPolicy(m, true);
}

/// Before an M waits in the poller or in blocking(), from which it should wake promptly.
inline void leaveRelay(M& m) noexcept {
  if (m.inRelay) setRelayPolicy(m, false);
}

}  // namespace gort::detail
