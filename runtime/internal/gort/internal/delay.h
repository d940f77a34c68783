#pragma once

#include <chrono>

namespace gort::detail {

/// How long the calling goroutine waited for a P after its last timed wake-up, as all by
/// sockets and timers are.
/// Zero if it has not been woken since the last call, and on a plain thread.
std::chrono::nanoseconds takeSchedulingDelay() noexcept;

}  // namespace gort::detail
