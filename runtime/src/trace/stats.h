#pragma once

#include <gort/stats.h>

#include "core/sched.h"

namespace gort::detail {

Stats statsOf(const Sched& sched) noexcept;

/// What stats() returns from now until the next run.
void keepFinalStats(const Stats& stats) noexcept;

}  // namespace gort::detail
