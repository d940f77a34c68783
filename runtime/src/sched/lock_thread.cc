// A G that is locked to its M runs on no other, and the M runs no other G: see schedule.cc.
// Go counterpart: LockOSThread.
#include <gort/go.h>
#include <gort/internal/section.h>

#include "sched/idle.h"

namespace gort {

using namespace detail;

void lockOsThread() noexcept {
  const Section section(MayMove::kNo);
  G* g = section.g();
  GORT_CHECK(g != nullptr, "lockOsThread was called outside a goroutine, or inside blocking()");
  if (!g->binding.lock(*g->m)) return;
  g->m->thread.setBatch(false);
  g->m->lockedG = g;
  g->m->uncapped = true;
  SchedLock lock(*g->sched);
  lock->threads.countLocked(1);
  askForSpareMs(lock);
}

void unlockOsThread() noexcept {
  const Section section(MayMove::kNo);
  G* g = section.g();
  GORT_CHECK(g != nullptr, "unlockOsThread was called outside a goroutine, or inside blocking()");
  if (!g->binding.unlock()) return;
  g->m->lockedG = nullptr;
  g->m->uncapped = false;
  const SchedLock lock(*g->sched);
  lock->threads.countLocked(-1);
}

}  // namespace gort
