// --schedtrace. Go counterpart: GODEBUG=schedtrace.
#pragma once

#include <gort/stats.h>

#include <chrono>
#include <string>

namespace gort::app {

/// Go's fields in Go's order, then gort's own.
std::string schedTraceLine(std::chrono::milliseconds sinceStart, const Snapshot& now);

}  // namespace gort::app
