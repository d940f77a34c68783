// Asks a server that should be idle one thing at a time.
#pragma once

#include <span>

#include "clock.h"
#include "options.h"
#include "target.h"

namespace gort::load {

/// Sets each target's base time to the median of up to 15 answers, or else says why it has none.
/// Waits: for each URL 1 s, and then for the last reply. Returns false after SIGINT or SIGTERM.
/// Fails: throws std::runtime_error if it cannot connect at the start.
bool measureBaseTimes(const Options& options, std::span<Target> targets);

enum class Recovery { kIdle, kStillBusy, kInterrupted };

/// Waits for up to 30 s until each URL, one by one, is answered about as soon as its base time.
/// Fails: throws std::runtime_error if it cannot connect at the start.
Recovery awaitRecovery(const Options& options, std::span<const Target> targets);

}  // namespace gort::load
