#include "sched/turn.h"

#include <utility>

#include "core/events.h"
#include "sched/service.h"

namespace gort::detail {
namespace {

// The G is computing, so nothing will happen on this P before sysmon makes it.
void setAlarmForResumed(Sched& sched, P& p, const G& g, const Turn& turn, Nanos now) noexcept {
  const Slices slices = sched.settings.modes().turns();
  const Levels waiting = sched.waitingFor(p) & ~sched.pacing.paused();
  const Nanos length = std::min({turn.allowed(waiting, slices), slices.full, sched.pacing.step()});
  Nanos checkAt = std::min(now + length, p.timers.next());
  const bool another = std::exchange(p.history.lastResumed, &g) != &g;
  if (g.binding.isHeld() && now < sched.detached.convoyUntil) {
    // If the G before it was stopped inside a lock, this one will block at once.
    checkAt = std::min(checkAt, now + (another ? slices.shortest() : slices.convoyPeriod()));
  }
  const Nanos watchAt = sched.netpoll.isUnattended() ? now + turn.allowed(bit(0), slices) : kNever;
  sched.alarm.setFor(now, checkAt, watchAt);
}

// A quick run between two stretches of a hog, as all have been lately. Bringing the alarm forward
// and back would reprogram the hardware timer twice, which in a virtual machine costs a third as
// much as the preemption.
bool needsNoAlarm(Sched& sched, const P& p, Nanos now) noexcept {
  const Slices& slices = sched.settings.slices;
  const Levels waiting = sched.waitingFor(p);
  return waiting != 0 && slices.startOf(firstOf(waiting)) >= slices.full &&
         now - p.history.overranAt > 2 * slices.full &&
         sched.alarm.isWatchingUntil(std::min(now + slices.full, p.timers.next()));
}

}  // namespace

Choice chooseLevel(Sched& sched, P& p, Levels waiting, Levels running, Nanos now) noexcept {
  const Slices& slices = sched.settings.slices;
  History& history = p.history;
  const Choice ran = p.turn.choice();
  const Nanos time = history.sharesUntil == 0 ? 0 : now - history.sharesUntil;
  history.sharesUntil = now;
  if (const Nanos since = std::exchange(history.idleSince, 0)) {
    history.shares.rest(std::max<Nanos>(now - since, 0), slices);
  }
  history.sinceGlobal[ran.level] += time;
  // Long jobs are preempted ones, which wait only there.
  const auto jobsIn = [&](Level level) { return static_cast<Nanos>(sched.global.size(level)); };
  history.shares.charge(ran, time, waiting, jobsIn, slices);
  waiting |= running;
  if (waiting == bit(0)) return {0, 0};
  if (sched.pacing.isDue(now)) {
    const Nanos pauseEnds = sched.pacing.decide(sched.needsPacing(), slices, p.timers);
    if (pauseEnds != 0) sched.netpoll.wakeBy(pauseEnds);
  }
  return history.shares.choose(waiting, sched.pacing.paused(), slices);
}

void beginTurn(Sched& sched, P& p, G& g, Choice choice, Nanos now) noexcept {
  const Modes modes = sched.settings.modes();
  const Nanos quickRun = modes.turns().quickRun();
  if (!p.turn.isResumed() && p.turn.start() != 0 && now - p.turn.start() > quickRun) {
    p.history.overranAt = now;
  }
  Turn turn = planTurn(g.account.job, choice, p.history.shares, modes);
  turn.loan = g.loans.best();
  p.turn.begin(turn, now);
  g.queuedIn = kTaken;
  if (p.history.untilPoll > 0) --p.history.untilPoll;
  if (turn.guard == 0) return setAlarmForResumed(sched, p, g, turn, now);
  if (!needsNoAlarm(sched, p, now)) sched.alarm.keepWithin(now, sched.alarm.delay(), true);
}

bool endTurn(M& m, G& g) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  const Modes modes = sched.settings.modes();
  const Nanos now = chargeNow(m, g, p.turn.ranWhenAsked());
  const Nanos ran = p.turn.start() != 0 ? now - p.turn.start() : p.turn.ranWhenAsked();
  const Level level = levelOf(sched.settings, g);
  const bool first = keepRestOfTurn(g.account.job, p.turn.terms(), ran, level, modes.turns());
  p.history.starting = nullptr;
  g.queuedIn = kOnItsWay;

  const Levels waiting = sched.waitingFor(p);
  const Choice choice = chooseLevel(sched, p, waiting, bit(level), now);
  const bool next = choice.level == level && (first || (waiting & bit(level)) == 0);
  if (!next || !modes.demand() || sched.world.isStopping() || p.timers.next() <= now) return true;
  beginTurn(sched, p, g, choice, now);
  observe(Step::kLevel, g, p);
  return false;
}

void endTurnForIdle(M& m) noexcept {
  History& history = m.p->history;
  history.sharesUntil = 0;
  if (history.idleSince == 0) history.idleSince = m.stopwatch.last();
  m.p->turn.stopTiming();
  if (m.idledLong) m.sched.alarm.rest();
}

void setAlarmForUnlock(M& m, Nanos now, Nanos until) noexcept {
  m.sched.alarm.keepWithin(now, until - now, false);
}

void setAlarmForSyscall(M& m, bool trusted) noexcept {
  Alarm& alarm = m.sched.alarm;
  const RunningTurn& turn = m.p->turn;
  const Nanos now = m.syscallStart;
  const bool young = !turn.isResumed() && now - turn.start() < m.sched.settings.slices.quickRun();
  alarm.keepWithin(now, std::max(kSyscallGrace, trusted ? alarm.delay() : 0), young);
}

}  // namespace gort::detail
