// Where an M finds a G, in order: due timers, its P and the global queue, the poller, other Ps.
// Go counterpart: findRunnable.
#include "sched/idle.h"
#include "sched/queues.h"
#include "sched/schedule.h"
#include "sched/service.h"
#include "sched/steal.h"

namespace gort::detail {
namespace {

bool pollNow(Sched& sched, P& p, Nanos now) noexcept {
  const bool any = queueWoken(sched, p, wakeAll(sched, sched.netpoll.poll(now), &p));
  p.history.untilPoll = p.queue.ring(0).size();
  return any;
}

// Under kDemand, I/O must not wait for the P to run out of other work.
bool shouldPollFirst(const Sched& sched, const P& p, Nanos now) noexcept {
  if (!sched.settings.demand() || !sched.netpoll.isUnattended()) return false;
  const Levels waiting = sched.waitingFor(p);
  if (waiting == 0 || ((waiting & bit(0)) != 0 && p.history.untilPoll > 0)) return false;
  // Far cheaper than resuming a preempted G only to stop it again.
  if ((waiting & bit(0)) == 0 && p.queue.levels() == 0) return true;
  return now - sched.netpoll.lastPoll() >= sched.settings.slices.pollPeriod();
}

G* findOwnWork(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  P& p = *m.p;
  if (now == kNever) now = m.stopwatch.restart();
  if (now != 0 && needsClock(sched, p)) {
    const bool fired = p.timers.next() <= now && fireTimers(sched, p, p.timers, now);
    const bool polls = shouldPollFirst(sched, p, now);
    if (polls) pollNow(sched, p, now);
    if (fired || polls) now = m.stopwatch.restart();
  }
  return pick(m, now);
}

bool pollWithoutWaiting(Sched& sched, P& p) noexcept {
  // With no other P to steal from, we are about to wait in the poller anyway.
  return sched.procs.busy() != 1 && sched.netpoll.isUnattended() && pollNow(sched, p, nanotime());
}

}  // namespace

G* findRunnable(M& m, Nanos now) noexcept {
  Sched& sched = m.sched;
  for (const P* chain = nullptr;; now = kNever) {
    if (m.p == nullptr) {
      if (!stopM(m)) return nullptr;
      now = kNever;
    }
    if (sched.world.isStopping()) {
      stopForWorld(m);
    } else if (G* g = findOwnWork(m, now)) {
      if (m.spinning) {
        stopSpinning(m);
      } else if (now != 0 && m.p->history.wakePutOff) {
        wakeOtherPIfWorthIt(sched, *m.p);  // the last run may have been longer than expected
      }
      return g;
    } else if (!pollWithoutWaiting(sched, *m.p) && !stealWork(m, chain)) {
      idleUntilWork(m);
    }
  }
}

}  // namespace gort::detail
