// Go counterpart: timer.modify, timer.stop, wakeNetPoller.
#include <gort/internal/timer.h>

#include "core/sched.h"

namespace gort::detail {

void Timer::start(Nanos when) noexcept {
  if (const G* g = currentG()) {
    if (!g->m->p->timers.add(*this, when)) return;
    g->sched->netpoll.wakeBy(when);
    return g->sched->alarm.noteChange();
  }
  const Visit visit;
  Sched* sched = visit.sched();
  GORT_CHECK(sched != nullptr, "a timer was started outside gort::run");
  if (!sched->procs.all().front()->timers.add(*this, when)) return;
  sched->netpoll.wakeBy(when);
  sched->alarm.noteOutsideWork();
}

bool Timer::stop() noexcept {
  if (currentG() != nullptr) return Timers::remove(*this);
  const Visit visit;  // run() clears the timers, waits for visitors, and only then frees them
  return Timers::remove(*this);
}

}  // namespace gort::detail
