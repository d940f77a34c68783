// Decides whether a sleeping thread is one that sched/convoy.h would hold.
#pragma once

#include "core/sched.h"

namespace gort::detail {

LockWait noteLockWait(Sched& sched, M& sleeper, Nanos now) noexcept;

}  // namespace gort::detail
