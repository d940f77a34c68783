#include "sysmon/lock_watch.h"

#include <gort/internal/syscall.h>
#include <sys/uio.h>

#include <utility>

#include "preempt/convoy.h"
#include "sysmon/probe.h"

namespace gort::detail {
namespace {

// More than a thread spends on being held and resumed.
constexpr Nanos kWorkBetweenLocks = 100 * kMicro;

// The thread that owns the lock if it is a pthread mutex. In a malloc arena this word is 0 or 1.
// The kernel does the reading, since the lock may be gone by now.
int ownerField(const M& sleeper, std::uintptr_t lock) noexcept {
  int tid = 0;
  const iovec into{&tid, sizeof tid};
  const iovec from{reinterpret_cast<void*>(lock + offsetof(pthread_mutex_t, __data.__owner)),
                   sizeof tid};
  rawSyscall(SYS_process_vm_readv, sleeper.tid.get(), &into, 1, &from, 1, 0);
  return tid;
}

const G* heldOn(const Sched& sched, int tid) noexcept {
  for (const M* m = sched.allMs.load(); m != nullptr; m = m->nextOfAll) {
    if (m->tid == tid && m->activity == Activity::kHeld) return m->g;
  }
  return nullptr;
}

}  // namespace

LockWait noteLockWait(Sched& sched, M& sleeper, Nanos now) noexcept {
  if (!sched.policy.demand() || sched.heldGs == 0 || sched.stopping) return {};
  const std::uintptr_t lock = awaitedLock(sleeper);
  if (lock == 0) return {};
  const int tid = ownerField(sleeper, lock);
  const bool named = tid != 0 && tid != 1;
  const G* owner = named ? heldOn(sched, tid) : nullptr;
  if (named && owner == nullptr) return {};  // the owner is on its way, or blocked itself
  sched.convoyUntil = now + kConvoyFor;

  M::Watch& watch = sleeper.watch;
  const Nanos cpuTime = cpuTimeOf(sleeper);
  const Nanos worked = cpuTime - std::exchange(watch.cpuTimeAtLock, cpuTime);
  if (worked > kWorkBetweenLocks || worked < 0) watch.lockWaits = 0;
  if (watch.lockWaits == kMaxLockWaits) return {};
  return {++watch.lockWaits, owner};
}

}  // namespace gort::detail
