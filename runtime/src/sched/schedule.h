#pragma once

#include "core/m.h"

namespace gort::detail {

/// Runs goroutines on the calling thread, until its M is no longer needed.
void schedule(M& m) noexcept;

/// Returns a G to run, on the P that `m` then has. Null if the M's thread should end.
/// `now` is when its last run ended; 0 if that was not timed, kNever if much has happened since.
G* findRunnable(M& m, Nanos now) noexcept;

/// On g0: takes back a G whose function has returned.
void retireG(M& m, G& g) noexcept;

}  // namespace gort::detail
