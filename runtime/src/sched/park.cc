// Go counterpart: gopark, goready, Gosched.
#include <gort/go.h>
#include <gort/internal/park.h>

#include "sched/context.h"
#include "sched/queues.h"
#include "sched/service.h"
#include "sched/thread_locks.h"

namespace gort::detail {
namespace {

// False if an earlier run abandoned `g`.
bool wakeBy(const G& waker, G& g) noexcept {
  if (g.sched != waker.sched) return false;
  g.wake();
  forgiveWait(g, waker);
  observeReady(g, Cause::kGoroutine, *waker.m->p, waker);
  return true;
}

}  // namespace

void park(G& self, WaitReason reason, Commit commit, void* argument) noexcept {
  self.reason = reason;
  self.m->g0.handback.commit = commit;
  self.m->g0.handback.argument = argument;
  const KeepThreadIfOwner keep(self);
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
  queueNext(*self->sched, *self->m->p, g);
  announceWork(*self->sched, *self->m->p);
}

void ready(GList list) noexcept {
  if (list.empty()) return;
  if (const G* self = currentG()) {
    if (list.size() == 1) return ready(*list.front());
    while (G* g = list.popFront()) {
      if (wakeBy(*self, *g)) queueLocal(*self->sched, *self->m->p, *g);
    }
    return announceWork(*self->sched, *self->m->p);
  }
  const Visit visit;
  if (Sched* sched = visit.sched()) {
    queueFromOutside(*sched, wakeAll(*sched, list, Cause::kGoroutine, nullptr));
  }
}

void usePoller(G& self, Poller& poller) noexcept {
  if (self.sched->netpoll.use(poller)) self.sched->alarm.ringNow();
}

}  // namespace gort::detail

void gort::yield() {
  const detail::Section section(detail::MayMove::kYes);
  if (section.g() == nullptr) return detail::yieldThread();
  const detail::KeepThreadIfOwner keep(*section.g());
  detail::handBack(*section.g(), detail::Handback::Why::kYield);
}
