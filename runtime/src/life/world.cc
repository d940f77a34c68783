#include "life/world.h"

#include <utility>
#include <vector>

#include "sched/idle.h"
#include "sched/queues.h"

namespace gort::detail {
namespace {

constinit thread_local bool stoppedByThisThread = false;

int stopAndResize(Sched& sched, int count, Nanos giveUpAt, bool ifFollowing) {
  std::vector<std::unique_ptr<P>> fresh(count);  // made first: a held G may own the allocator
  for (auto id = static_cast<int>(sched.allPs().size()); id < count; ++id) {
    fresh[id] = std::make_unique<P>(id);
  }
  const StoppedWorld world(sched, giveUpAt);
  if (!world || (ifFollowing && !sched.followsMachine)) return 0;

  SchedLock lock(sched);
  for (auto id = static_cast<int>(sched.allPs().size()); id < count; ++id) {
    sched.ps[id] = std::move(fresh[id]);
    sched.madePs.store(id + 1, std::memory_order_release);
  }
  const int before = sched.procs;
  // Ps that are given up keep their timers, which others fire as they would an idle P's.
  for (int id = count; id < before; ++id) {
    moveWorkToGlobal(lock, *sched.ps[id]);
    sched.stacks.put(sched.ps[id]->freeGs);
  }
  sched.idleP = nullptr;
  for (int id = count - 1; id >= 0; --id) {
    sched.ps[id]->link = std::exchange(sched.idleP, sched.ps[id].get());
  }
  sched.procs = count;
  sched.idlePs = count;
  return before;
}

}  // namespace

StoppedWorld::StoppedWorld(Sched& sched, Nanos giveUpAt) noexcept : sched_(sched) {
  GORT_CHECK(!std::exchange(stoppedByThisThread, true), "the world was stopped twice over");
  while (!mine_) {
    {
      const SchedLock lock(sched);
      if (sched.over) return;
      mine_ = !sched.stopping;
      sched.stopping = true;
    }
    if (mine_) break;
    if (nanotime() >= giveUpAt) return;
    napThread(100 * kMicro);  // another stop is under way, which is rare and short
  }
  sched.alarm.ringNow();
  do {
    const SchedLock lock(sched);
    if (sched.over) return;
    stopped_ = sched.idlePs == sched.procs;
  } while (!stopped_ && sched.worldStopped.wait(giveUpAt));
}

void StoppedWorld::stopLostGs() const noexcept {
  {
    const SchedLock lock(sched_);
    if (!stopped_ || sched_.lostMs == 0) return;
    sched_.stoppingLost = true;
  }
  sched_.alarm.ringNow();
  for (;; sched_.worldStopped.wait()) {
    const SchedLock lock(sched_);
    if (sched_.over || !sched_.stoppingLost) return;
  }
}

StoppedWorld::~StoppedWorld() {
  stoppedByThisThread = false;
  if (!mine_) return;
  {
    SchedLock lock(sched_);
    if (sched_.over) return;
    sched_.stopping = false;
    startM(lock);  // a spinner, which brings in more as it finds work
  }
  sched_.alarm.ringNow();
}

int resize(Sched& sched, int count) { return stopAndResize(sched, count, kNever, false); }

void resizeIfFollowing(Sched& sched, int count, Nanos giveUpAt) {
  stopAndResize(sched, count, giveUpAt, true);
}

}  // namespace gort::detail
