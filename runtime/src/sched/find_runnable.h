#pragma once

#include "sched/m.h"

namespace gort::detail {

/// Returns a G to run, on the P that `m` then has. Null if the M's thread should end.
/// `now` is when its last run ended; 0 if that was not timed, kNever if much has happened since.
G* findRunnable(M& m, Nanos now) noexcept;

}  // namespace gort::detail
