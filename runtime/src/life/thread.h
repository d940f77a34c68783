// The threads that the runtime starts.
// Go counterpart: newosproc, mstart, minit, mexit.
#pragma once

#include "sched/m.h"

namespace gort::detail {

/// Returns pthread_create's error.
int startThread(pthread_t& thread, void* (*body)(void*), void* argument) noexcept;

/// Call it first in each of them.
void setUpThread(const char* name) noexcept;

/// Starts the M's thread, which ends by putting the M on Sched::goneMs.
int startMThread(M& m) noexcept;

/// Lets the calling thread take a signal. Returns its mask before that.
sigset_t unblockSignal(int number) noexcept;

}  // namespace gort::detail
