// What a G does when sysmon has asked for its turn to end. There are two ways:
//
//   switch  The G leaves its thread, as if it had yielded. Only where its code has no thread state.
//   hold    The G keeps its thread, which sleeps, and the P goes to another M. To the interrupted
//           code, which may be inside malloc or own a std::mutex, it is a kernel context switch.
//           Shiina et al. call it KLT-switching ("Lightweight preemptive user-level threads",
//           2021).
//
// Invariant: a hold never waits for a thread to be made, since pthread_create may need a lock that
// this very G owns. With no M free, the P goes to another held G, or the hold is put off.
// Go counterpart: gopreempt_m, for a switch. Go has no hold.
#pragma once

#include <gort/internal/section.h>

#include "core/sched.h"

namespace gort::detail {

/// Outside any Section; perhaps in a signal handler. Steps aside if the request still stands.
[[gnu::cold]] void stepAside(G& g, MayMove mayMove) noexcept;

/// The two halves of a hold, for a G that is about to join the global queue. The second returns
/// when the G has a P again, or with false if the run has ended.
void markHeld(SchedLock& lock, G& g) noexcept GORT_REQUIRES(schedLock);
[[nodiscard]] bool sleepHeld(G& g) noexcept;

}  // namespace gort::detail
