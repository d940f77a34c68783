// Reading and setting the level of the calling goroutine.
#pragma once

#include "core/g.h"
#include "support/runtime_test.h"

namespace gort::test {

/// One P, and slices so long that the test's own running time is lost in them. So only the levels
/// and the test's calls decide the order.
inline constexpr Options kByLevel{.procs = 1, .handoff = false, .timeSlice = 2h, .firstSlice = 1h};

/// Under kByLevel: as if the goroutine had computed its way there.
inline void sinkTo(int level) {
  constexpr detail::Slices kSlices{.first = std::chrono::nanoseconds(kByLevel.firstSlice).count()};
  detail::currentG()->account.job.setService(kSlices.startOf(level) + kSlices.first / 2, kSlices);
}

/// The level in which it is next queued and run. The run must have one P.
inline int nextLevel() {
  // With a timer on the P, every run is timed.
  const Timer timer(24h);
  yield();
  return snapshot().procs[0].level;
}

}  // namespace gort::test
