// Whether an interrupted G may be switched, rather than held.
// Go counterpart: isAsyncSafePoint.
#pragma once

#include "core/m.h"

namespace gort::detail {

/// Call it before the first M starts.
void prepareSafePoints();

/// False in static and sanitizer builds, where libc's code or the sanitizer's, with their thread
/// state, cannot be told from the program's own.
bool switchIsSafe() noexcept;

/// For the signal handler.
bool isAsyncSafePoint(const G& g, const ucontext_t& interrupted) noexcept;
bool isInLibc(const ucontext_t& interrupted) noexcept;

}  // namespace gort::detail
