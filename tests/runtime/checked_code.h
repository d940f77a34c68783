#pragma once

#include <atomic>

namespace gort::test {

/// Calls nothing of the runtime, but is compiled with prologue checks.
void callCheckedFunctions(const std::atomic<bool>& stop);

}  // namespace gort::test
