#include "sched/world.h"

#include <gort/internal/section.h>

#include <utility>
#include <vector>

#include "os/cpu_limit.h"
#include "sched/queues.h"

namespace gort::detail {
namespace {

constinit thread_local bool stoppedByThisThread = false;

}  // namespace

StoppedWorld::StoppedWorld(Sched& sched, Nanos giveUpAt) noexcept : sched_(sched) {
  GORT_CHECK(!std::exchange(stoppedByThisThread, true), "the world was stopped twice over");
  for (;; napThread(100 * kMicro)) {  // another stop is under way, which is rare and short
    const SchedLock lock(sched);
    mine_ = sched.world.stop();
    if (mine_) break;
    if (sched.world.isOver() || nanotime() >= giveUpAt) return;
  }
  sched.alarm.ringNow();
  do {
    const SchedLock lock(sched);
    if (sched.world.isOver()) return;
    stopped_ = sched.procs.busy() == 0;
  } while (!stopped_ && sched.world.stopped.wait(giveUpAt));
}

void StoppedWorld::stopLostGs() const noexcept {
  {
    const SchedLock lock(sched_);
    if (!stopped_ || sched_.detached.lost == 0) return;
    sched_.world.awaitLostGs(true);
  }
  sched_.alarm.ringNow();
  for (;; sched_.world.stopped.wait()) {
    const SchedLock lock(sched_);
    if (sched_.world.isOver() || !sched_.world.awaitsLostGs()) return;
  }
}

StoppedWorld::~StoppedWorld() {
  stoppedByThisThread = false;
  if (!mine_) return;
  {
    SchedLock lock(sched_);
    if (sched_.world.isOver()) return;
    sched_.world.restart();
    startM(lock);  // a spinner, which brings in more as it finds work
  }
  sched_.alarm.ringNow();
}

int resize(Sched& sched, int count, Nanos giveUpAt) {
  std::vector<std::unique_ptr<P>> fresh(count);  // made first: a held G may own the allocator
  for (auto id = static_cast<int>(sched.procs.all().size()); id < count; ++id) {
    fresh[id] = std::make_unique<P>(id);
  }
  const StoppedWorld world(sched, giveUpAt);
  if (!world || (giveUpAt != kNever && !sched.procs.followMachine)) return 0;

  SchedLock lock(sched);
  const int before = sched.procs.count();
  // Ps that are given up keep their timers, which others fire as they would an idle P's.
  for (int id = count; id < before; ++id) {
    moveWorkToGlobal(lock, *sched.procs.all()[id]);
    sched.stacks.putForTrim(sched.procs.all()[id]->cache.dead);
  }
  sched.procs.resize(fresh);
  return before;
}

}  // namespace gort::detail

int gort::procs() {
  {
    const detail::Section section(detail::MayMove::kNo);
    const detail::Visit visit;
    if (visit.sched() != nullptr) return visit.sched()->procs.count();
  }
  return detail::readCpuLimit().procs;
}
