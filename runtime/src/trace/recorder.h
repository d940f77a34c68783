// Where events go while a Trace lives: a ring for each P, and one under a lock for all the rest.
// The rings belong to the process, so a Trace may begin before a run and outlive it.
// Go counterpart: traceBuf.
#pragma once

#include <gort/trace.h>

#include <atomic>

namespace gort::detail {

inline constinit std::atomic<int> liveTraces{0};

inline bool isTracing() noexcept { return liveTraces.load(std::memory_order_relaxed) != 0; }

/// In the runtime, or on a plain thread. The caller owns the P `event.proc`, unless that is -1.
void record(const TraceEvent& event) noexcept;

}  // namespace gort::detail
