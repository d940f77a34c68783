// Preemption that C++ cannot notice: the G keeps its thread, and only its P moves on. To the
// interrupted code, which may be inside malloc or own a std::mutex, it is a kernel context switch.
// Shiina et al. call it KLT-switching ("Lightweight preemptive user-level threads", PPoPP 2021).
//
// Invariant: a hold never waits for a thread to be made, since pthread_create may need a lock that
// this very G owns. With no M free, the P goes to another held G, or the hold is put off.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// In the runtime, with a P; perhaps in a signal handler. Returns when the G has a P again, or
/// with false if the run has ended.
[[nodiscard]] bool hold(G& g) noexcept;

/// The two halves of waiting, for a G that is already in the global queue and has no P.
void markHeld(SchedLock& lock, G& g) noexcept;
[[nodiscard]] bool sleepHeld(G& g) noexcept;

}  // namespace gort::detail
