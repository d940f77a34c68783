#pragma once

#include "sched/m.h"

namespace gort::detail {

/// Returns a G to run, on the P that `m` then has. Null if the M's thread should end.
G* findRunnable(M& m) noexcept;

}  // namespace gort::detail
