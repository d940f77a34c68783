// What the runtime asks of the kernel's scheduler, so that sysmon gets a busy core when it wakes.
// None of it needs privilege. It is off with Options::shortKernelSlice, or if the program has
// chosen a scheduling policy of its own.
#pragma once

#include <utility>

#include "sched/sched.h"

namespace gort::detail {

/// For sysmon. Since Linux 6.12 a thread with a short slice goes first; older kernels ignore it.
void askForShortKernelSlice() noexcept;

/// Whether the calling thread has the default policy.
bool hasDefaultKernelPolicy() noexcept;

bool setCores(int tid, const cpu_set_t& cores) noexcept;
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

/// Before the caller hands its P to `to`, which sleeps, and goes to sleep itself. The kernel would
/// see no idle core, and queue `to` behind a hog on its old one while the caller's falls idle.
void bringToThisCore(M& to) noexcept;

/// Once `m` has woken.
inline void restoreCores(M& m) noexcept {
  if (std::exchange(m.brought, false)) setCores(0, m.cores);
}

}  // namespace gort::detail
