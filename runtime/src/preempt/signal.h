// SIGURG, which stops a goroutine that makes no calls.
//
// Invariant [signal-or-see]: sysmon announces a signal and then checks that the M is still where it
// saw it; an M enters the runtime and then reads the announcement. So a signal is either not sent,
// or is taken before the M goes into blocking(), where it would cause EINTR.
// Go counterpart: preemptM, doSigPreempt.
#pragma once

#include "base/signal_handler.h"
#include "sched/m.h"

namespace gort::detail {

/// SIGURGs from elsewhere go on to the handler that was there before.
SignalHandler handlePreemptSignal();

/// From sysmon. Returns false, having sent nothing, if the M has moved on from `seen`.
bool signalM(M& m, Ownership::Seen seen) noexcept;

void flushPreemptSignalSlow(M& m) noexcept;

/// From the M, in the runtime. Afterwards no signal of ours is on its way to this thread.
inline void flushPreemptSignal(M& m) noexcept {
  if (m.signal.load() != Signal::kNone) flushPreemptSignalSlow(m);
}

}  // namespace gort::detail
