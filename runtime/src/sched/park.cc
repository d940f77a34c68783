#include <gort/go.h>

#include "sched/context.h"
#include "sched/idle.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

// False if an earlier run abandoned `g`.
bool wakeBy(const G& waker, G& g) noexcept {
  if (g.sched != waker.sched) return false;
  g.wake();
  forgiveWait(waker.sched->policy, g, waker);
  observeReady(g, Cause::kGoroutine, *waker.m->p, waker);
  return true;
}

}  // namespace

void park(G& self, WaitReason reason, Commit commit, void* argument) noexcept {
  self.reason = reason;
  self.m->handback.commit = commit;
  self.m->handback.argument = argument;
  handBack(self, Handback::Why::kPark);
  if (isSocketWait(reason)) ++self.m->p->counters.netpollWakes;
}

void ready(G& g) noexcept {
  const G* self = currentG();
  if (self == nullptr) {
    GList one;
    one.pushBack(g);
    return ready(one);
  }
  if (!wakeBy(*self, g)) return;
  Sched& sched = *self->sched;
  queueNext(sched, *self->m->p, g);
  wakeOtherP(sched);
  sched.alarm.attend();
}

void ready(GList list) noexcept {
  if (list.empty()) return;
  if (const G* self = currentG()) {
    if (list.size() == 1) return ready(*list.front());
    Sched& sched = *self->sched;
    while (G* g = list.popFront()) {
      if (wakeBy(*self, *g)) queueLocal(sched, *self->m->p, *g);
    }
    wakeOtherP(sched);
    return sched.alarm.attend();
  }
  const Visit visit;
  if (Sched* sched = visit.sched()) {
    queueFromOutside(*sched, wakeAll(*sched, list, Cause::kGoroutine, nullptr));
  }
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
