#include "run/stuck.h"

#include <cstdio>

#include "os/procfs.h"
#include "os/stderr.h"
#include "trace/dump.h"

namespace gort::detail {
namespace {

constinit struct sigaction previousOnQuit {};
constinit std::atomic<bool> quitting{false};

void onQuit(int, siginfo_t*, void*) {
  // The housekeeper may be stuck behind the allocator, so a second signal has its usual effect.
  restoreDefaultAction(SIGQUIT);
  quitting.store(true);
  const Visit visit;
  if (visit.sched() != nullptr) visit.sched()->housekeeper.note.post();
}

[[noreturn]] void die(Sched& sched, std::string_view headline) noexcept {
  writeToStderr(headline);
  writeToStderr(dump(sched));
  std::_Exit(2);
}

bool isAsleep(Sched& sched) noexcept {
  const SchedLock lock(sched);
  return sched.isStill() && !sched.world.isStopping() && !sched.world.isDraining() &&
         sched.firstTimer() == kNever;
}

}  // namespace

QuitSignal::QuitSignal() noexcept {
  if (hasDefaultAction(SIGQUIT)) handler_.emplace(SIGQUIT, onQuit, previousOnQuit);
}

void dieIfQuitting(Sched& sched) noexcept {
  if (quitting.load()) die(sched, "gort: SIGQUIT\n\n");
}

bool onlyAThreadCouldWake(Sched& sched) noexcept {
  if (!isAsleep(sched)) return false;
  bool hope = false;
  sched.stacks.forEach([&hope](const G& g) {
    const GState state = g.state.load();
    hope |= state != GState::kDead && (state != GState::kWaiting || isSocketWait(g.reason));
  });
  return !hope;
}

void dieIfDeadlocked(Sched& sched, int helperThreads) noexcept {
  // If nothing ran from before the first test until after the last, they all saw one state.
  const std::uint64_t dispatches = sched.total(&Counters::dispatches);
  // Any thread but ours might wake a goroutine.
  if (!isAsleep(sched) || countThreads() != sched.threads.count() + helperThreads) return;
  if (!onlyAThreadCouldWake(sched)) return;
  if (!isAsleep(sched) || sched.total(&Counters::dispatches) != dispatches) return;
  std::fflush(stdout);
  die(sched, "gort: fatal: deadlock: every goroutine is asleep, and nothing can wake one\n\n");
}

}  // namespace gort::detail
