#pragma once

#include "sched/m.h"

namespace gort::detail {

/// Runs goroutines on the calling thread, until its M is no longer needed.
void schedule(M& m) noexcept;

}  // namespace gort::detail
