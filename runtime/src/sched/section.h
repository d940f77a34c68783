// Crossing between a goroutine's own code and the runtime.
//
// Invariant: the count in G::sections goes up before the M's ownership word says kRuntime, and down
// after it says kUser. So the signal handler, which reads the count, never acts in between.
#pragma once

#include "sched/step_aside.h"
#include "sched/syscall.h"

namespace gort::detail {

/// The G must be outside any Section. False if its M has lost its P.
[[nodiscard]] inline bool crossIn(G& g) noexcept {
  g.sections = 1;
  signalFence();  // from here on it stays on this M
  return g.m->ownership.enterRuntime();
}

/// Returns true if a preemption has been asked for.
[[nodiscard]] inline bool crossOut(G& g, Mode mode) noexcept {
  M& m = *g.m;
  m.ownership.leaveRuntime(mode);
  signalFence();
  g.sections = 0;
  signalFence();  // a signal that came before this was ignored, so read the flag after it
  return m.stop.isAsked();
}

inline void enterRuntime(G& g, MayMove mayMove) noexcept {
  if (!crossIn(g)) [[unlikely]] {
    regainPOrStop(g, mayMove);
  }
}

inline void leaveRuntime(G& g, MayMove mayMove) noexcept {
  if (crossOut(g, Mode::kUser)) [[unlikely]] {
    stepAside(g, mayMove);
  }
}

}  // namespace gort::detail
