// A G's turn on a P. This is the one place that begins one, sets sysmon's alarm for it, and cuts it
// short. policy/turn.h says how long it may last, and policy/judge.h when it must end. A G that
// parks or yields needs nothing here: the next turn replaces its own.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// Charges the P's shares up to `now`, and chooses among the levels that wait and `running`, which
/// is that of its G if that could go on.
Choice chooseLevel(Sched& sched, P& p, Levels waiting, Levels running, Nanos now) noexcept;

void beginTurn(Sched& sched, P& p, G& g, Choice choice, Nanos now) noexcept;

/// Among quick runs of one level, which are not timed: a turn on the same terms as the last.
inline void repeatTurn(Sched& sched, P& p, G& g) noexcept {
  p.turn.repeat(0);
  g.queuedIn = kTaken;
  if (p.history.untilPoll > 0) --p.history.untilPoll;
  sched.alarm.noteChange();
}

/// sysmon has asked the M's G to step aside, going by the wall clock. Charges the G what it really
/// had. Returns false, in a new turn, if it would be the next to run anyway.
bool endTurn(M& m, G& g) noexcept;

/// The M's P has nothing more to do.
void endTurnForIdle(M& m) noexcept;

/// The M's G should have stepped aside, and may go on `until` it has unlocked.
void setAlarmForUnlock(M& m, Nanos now, Nanos until) noexcept;

/// The M has just entered blocking() with its P. A `trusted` call has long been quick.
void setAlarmForSyscall(M& m, bool trusted) noexcept;

}  // namespace gort::detail
