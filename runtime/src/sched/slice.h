// A P's slice is the turn that the policy has given its G. These begin and end it, and tell sysmon
// when to look.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// Charges the P's shares up to `now`, and chooses among the levels that wait and `running`, which
/// is that of its G if that could go on.
Choice chooseLevel(Sched& sched, P& p, Levels waiting, Levels running, Nanos now) noexcept;

void beginSlice(Sched& sched, P& p, G& g, Choice choice, Nanos now) noexcept;

inline void countSlice(P& p, G& g, Nanos now) noexcept {
  ++p.slice.tick;
  p.slice.start = now;
  p.inherited = 0;
  g.queuedIn = kTaken;
  if (p.untilPoll > 0) --p.untilPoll;
}

/// Among quick runs of one level, which are not timed: a slice on the same terms as the last.
inline void repeatSlice(Sched& sched, P& p, G& g) noexcept {
  countSlice(p, g, 0);
  sched.alarm.attend();
}

/// sysmon has asked the M's G to step aside, going by the wall clock. Charges the G what it really
/// had. Returns false, in a new slice, if it would be the next to run anyway.
bool endSlice(M& m, G& g) noexcept;

}  // namespace gort::detail
