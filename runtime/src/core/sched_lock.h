// The lock over what the Ps share.
//
// Lock order: sysmon's or Pacing's; a P's timers; a wait queue or a channel; this; the alarm's or
// the stack pool's. Nothing under them takes a libc lock, since a held goroutine may own any of
// those. Go counterpart: sched.lock.
#pragma once

#include "base/atomics.h"
#include "os/futex.h"

namespace gort::detail {

/// Not part of a Sched, so that the compiler can tell what it guards.
alignas(kCacheLine) inline constinit Lock schedLock;

}  // namespace gort::detail
