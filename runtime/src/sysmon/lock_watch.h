// Decides whether a sleeping thread is one that convoy.h would hold.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

struct LockWait {
  int count = 0;             ///< In a row. 0: leave the thread asleep.
  const G* owner = nullptr;  ///< If it is known.
};

LockWait noteLockWait(Sched& sched, M& sleeper, Nanos now) noexcept;

}  // namespace gort::detail
