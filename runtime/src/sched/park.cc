#include <gort/go.h>

#include "sched/context.h"
#include "sched/idle.h"
#include "sched/lanes.h"

namespace gort::detail {

void park(G& self, WaitReason reason, Commit commit, void* argument) noexcept {
  self.reason = reason;
  self.m->handback.commit = commit;
  self.m->handback.argument = argument;
  handBack(self, Handback::Why::kPark);
}

void ready(G& g) noexcept {
  const G* self = currentG();
  if (self == nullptr) {
    GList one;
    one.pushBack(g);
    return ready(one);
  }
  Sched& sched = *self->sched;
  if (g.sched != &sched) return;  // abandoned by an earlier run
  g.wake();
  queueNext(sched, *self->m->p, g);
  wakeOtherP(sched);
  sched.alarm.attend();
}

void ready(GList list) noexcept {
  if (list.empty()) return;
  if (const G* self = currentG()) {
    if (list.size() == 1) return ready(*list.front());
    Sched& sched = *self->sched;
    GList woken = wakeAll(sched, list);
    while (G* g = woken.popFront()) queueLocal(sched, *self->m->p, kOrdinary, *g);
    wakeOtherP(sched);
    return sched.alarm.attend();
  }
  const Visit visit;
  if (visit.sched() != nullptr) queueFromOutside(*visit.sched(), wakeAll(*visit.sched(), list));
}

}  // namespace gort::detail

void gort::yield() {
  const detail::Section section(detail::MayMove::kYes);
  if (detail::G* g = section.g()) {
    detail::handBack(*g, detail::Handback::Why::kYield);
  } else {
    ::sched_yield();
  }
}
