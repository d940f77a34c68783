// An M's thread.
// Go counterpart: mstart, mexit.
#pragma once

#include "core/m.h"
#include "os/signal.h"

namespace gort::detail {

/// It ends by handing the M to the housekeeper. Returns pthread_create's error.
int startMThread(M& m) noexcept;

/// Explains a fault in a stack's guard before the process dies of it.
SignalHandler handleStackOverflow();

}  // namespace gort::detail
