// The locks inside libc, malloc's and stdio's above all, which nothing reports. A G that is held
// while it owns one stops every G that wants it.
//
// So when a thread is found asleep while Gs are held inside libc, the last few of those run first,
// briefly. And for a while after that, a turn that ends inside libc runs on a little.
// Not chosen: asking /proc what the thread waits for. That is closed after setuid, and the answer
// depends on the layout of glibc's locks.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// A G of `level` has just lost its P, asleep in its own code.
void breakConvoy(SchedLock& lock, Level level, Nanos now) noexcept GORT_REQUIRES(schedLock);

}  // namespace gort::detail
