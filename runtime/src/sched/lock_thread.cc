// A G that is locked to its M runs on no other, and the M runs no other G: see schedule.cc.
// Go counterpart: LockOSThread.
#include <gort/go.h>

#include "sched/idle.h"
#include "sched/kernel_hints.h"

namespace gort {

using namespace detail;

void lockOsThread() noexcept {
  const Section section(MayMove::kNo);
  G* g = section.g();
  GORT_CHECK(g != nullptr, "lockOsThread was called outside a goroutine, or inside blocking()");
  if (g->threadLocks++ > 0) return;
  leaveRelay(*g->m);
  g->boundM = g->m;
  g->m->lockedG = g;
  SchedLock lock(*g->sched);
  ++lock->lockedMs;
  if (needsThread(lock)) lock.post(lock->steward);
}

void unlockOsThread() noexcept {
  const Section section(MayMove::kNo);
  G* g = section.g();
  GORT_CHECK(g != nullptr, "unlockOsThread was called outside a goroutine, or inside blocking()");
  if (g->threadLocks == 0 || --g->threadLocks > 0) return;
  g->boundM = nullptr;
  g->m->lockedG = nullptr;
  const SchedLock lock(*g->sched);
  --lock->lockedMs;
}

}  // namespace gort
