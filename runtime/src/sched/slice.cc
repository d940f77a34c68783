#include "sched/slice.h"

#include <utility>

#include "sched/netpoll.h"
#include "sched/service.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

// The G is computing, so nothing will happen on this P before sysmon makes it.
void setAlarmForResumed(Sched& sched, P& p, const G& g, const Turn& turn, Nanos now) noexcept {
  const Slices slices = sched.policy.turns();
  const Levels waiting = sched.waitingFor(p) & ~sched.pacing.paused();
  const Nanos length = std::min({turn.allowed(waiting, slices), slices.full, sched.pacing.step()});
  Nanos lookAt = std::min(now + length, p.timers.next());
  const bool another = std::exchange(p.lastResumed, &g) != &g;
  if (g.held && now < sched.convoyUntil) {
    // If the G before it was stopped inside a lock, this one will block at once.
    lookAt = std::min(lookAt, now + (another ? slices.shortest() : 10 * slices.first));
  }
  const Nanos watchAt = pollerIsUnattended(sched) ? now + turn.allowed(bit(0), slices) : kNever;
  sched.alarm.longSliceBegins(now, lookAt, watchAt);
}

// A quick run between two stretches of a hog, as all have been lately. Bringing the alarm forward
// and back would reprogram the hardware timer twice, which in a virtual machine costs a third as
// much as the preemption.
bool needsNoAlarm(Sched& sched, const P& p, Nanos now) noexcept {
  const Slices& slices = sched.policy.slices;
  const Levels waiting = sched.waitingFor(p);
  return waiting != 0 && slices.startOf(firstOf(waiting)) >= slices.full &&
         now - p.overranAt > 2 * slices.full &&
         sched.alarm.isWatchingUntil(std::min(now + slices.full, p.timers.next()));
}

}  // namespace

Choice chooseLevel(Sched& sched, P& p, Levels waiting, Levels running, Nanos now) noexcept {
  const Slices& slices = sched.policy.slices;
  const Choice ran = p.slice.choice();
  const Nanos time = p.sharesUntil == 0 ? 0 : now - p.sharesUntil;
  p.sharesUntil = now;
  p.sinceGlobal[ran.level] += time;
  p.shares.charge(ran, time, waiting, slices);
  waiting |= running;
  if (waiting == bit(0)) return {0, 0};
  sched.pacing.update(p, now);
  return p.shares.choose(waiting, sched.pacing.paused(), slices);
}

void beginSlice(Sched& sched, P& p, G& g, Choice choice, Nanos now) noexcept {
  const Slices slices = sched.policy.turns();
  if (p.slice.guard() != 0 && p.slice.start != 0 && now - p.slice.start > slices.first) {
    p.overranAt = now;
  }
  const Turn turn = beginTurn(g.job, choice, std::exchange(g.preempted, false), p.shares, slices);
  p.slice.set(turn);
  countSlice(p, g, now);
  if (turn.guard == 0) return setAlarmForResumed(sched, p, g, turn, now);
  if (!needsNoAlarm(sched, p, now)) sched.alarm.shortSliceBegins(now);
}

bool endSlice(M& m, G& g) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  const Nanos now = chargeNow(m, g, p.preemptAfter);
  const Nanos ran = p.slice.start != 0 ? now - p.slice.start : p.preemptAfter.get();
  const Level level = levelOf(sched.policy, g);
  const bool first = endTurn(g.job, p.slice.turn(), ran, level, sched.policy.turns());
  g.preempted = true;
  p.starting = nullptr;
  g.queuedIn = kOnItsWay;

  const Levels waiting = sched.waitingFor(p);
  const Choice choice = chooseLevel(sched, p, waiting, bit(level), now);
  const bool next = choice.level == level && (first || (waiting & bit(level)) == 0);
  if (!next || !sched.policy.demand() || sched.stopping || p.lockWaits > 0 ||
      p.timers.next() <= now) {
    return true;
  }
  beginSlice(sched, p, g, choice, now);
  observe(Step::kLevel, g, p);
  return false;
}

}  // namespace gort::detail
