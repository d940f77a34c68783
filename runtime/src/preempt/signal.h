// The handler of SIGURG, which stops a goroutine that makes no calls: see core/stop_request.h.
// Go counterpart: doSigPreempt.
#pragma once

#include "os/signal.h"

namespace gort::detail {

/// SIGURGs from elsewhere go on to the handler that was there before.
SignalHandler handlePreemptSignal();

}  // namespace gort::detail
