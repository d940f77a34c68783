// What every goroutine is doing, as text.
// Go counterpart: tracebackothers.
#pragma once

#include <string>

#include "core/sched.h"

namespace gort::detail {

/// From a plain thread. Goroutines with the same state and stack are listed together.
std::string dump(Sched& sched);

}  // namespace gort::detail
