// SIGTERM and SIGINT are taken by a plain thread, so they work while every P is starved.
#pragma once

#include <gort/deadline.h>

#include <optional>
#include <string_view>

namespace gort::app {

/// Blocks the stop signals, and silences those that only repeat a failed write's error. Call it
/// before any thread starts, since threads inherit the mask.
void prepareSignals() noexcept;

/// Blocks the thread until a stop signal, and returns its name; nothing if `until` comes first.
std::optional<std::string_view> awaitStopSignal(
    Clock::time_point until = Clock::time_point::max()) noexcept;

/// The same for SIGINT alone. Supervisors repeat SIGTERM, so only a Ctrl-C shows impatience.
std::optional<std::string_view> awaitInterrupt(Clock::time_point until) noexcept;

}  // namespace gort::app
