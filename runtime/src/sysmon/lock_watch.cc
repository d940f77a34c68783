#include "sysmon/lock_watch.h"

#include <utility>

#include "os/procfs.h"

namespace gort::detail {
namespace {

// How long after a lock wait sysmon goes on watching for the next.
constexpr Nanos kConvoyFor = kSecond;

// How often in a row a G is held for a lock that it does not get. After that it just loses its P.
constexpr int kMaxLockWaits = 4;

// More than a thread spends on being held and resumed.
constexpr Nanos kWorkBetweenLocks = 100 * kMicro;

const G* heldOn(const Sched& sched, int tid) noexcept {
  for (const M* m = sched.threads.newest(); m != nullptr; m = m->older) {
    if (m->thread.tid() == tid && m->activity == Activity::kHeld) return m->g;
  }
  return nullptr;
}

}  // namespace

LockWait noteLockWait(Sched& sched, M& sleeper, Nanos now) noexcept {
  if (!sched.settings.demand() || sched.detached.held == 0 || sched.world.isStopping()) return {};
  const std::optional<int> tid = ownerOfAwaitedLock(sleeper.thread);
  if (!tid) return {};
  const G* owner = *tid != 0 ? heldOn(sched, *tid) : nullptr;
  if (*tid != 0 && owner == nullptr) return {};  // the owner is on its way, or blocked itself
  sched.detached.convoyUntil = now + kConvoyFor;

  Watch& watch = sleeper.watch;
  const Nanos cpuTime = sleeper.thread.cpuTime();
  const Nanos worked = cpuTime - std::exchange(watch.cpuTimeAtLock, cpuTime);
  if (worked > kWorkBetweenLocks || worked < 0) watch.lockWaits = 0;
  if (watch.lockWaits == kMaxLockWaits) return {};
  return {++watch.lockWaits, owner};
}

}  // namespace gort::detail
