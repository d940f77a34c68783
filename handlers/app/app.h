#pragma once

#include "config.h"

namespace gort::app {

/// Serves until a signal, then ends the process: with 0 after a complete drain, else with 1.
/// Call it before any thread starts. Throws: std::exception, with one line, if it cannot start.
[[noreturn]] void serve(const Config& config);

/// Prints a fatal error as one line on standard error.
void printFatal(std::string_view message);

}  // namespace gort::app
