// Explains a fault in a stack's guard before the process dies of it.
#pragma once

#include "base/signal_handler.h"
#include "sched/m.h"

namespace gort::detail {

SignalHandler handleStackOverflow();

/// Call it on the M's thread.
void watchForOverflow(const M& m) noexcept;

}  // namespace gort::detail
