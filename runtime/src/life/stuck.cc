#include "life/stuck.h"

#include <sys/stat.h>

#include <cstdio>

#include "base/raw_text.h"
#include "life/dump.h"
#include "life/stats.h"

namespace gort::detail {
namespace {

constinit struct sigaction previousOnQuit {};
constinit std::atomic<bool> quitting{false};

void onQuit(int, siginfo_t*, void*) {
  // The steward may itself be stuck behind the allocator, so a second signal has its usual effect.
  ::signal(SIGQUIT, SIG_DFL);
  quitting.store(true);
  const Visit visit;
  if (visit.sched() != nullptr) visit.sched()->steward.post();
}

[[noreturn]] void die(Sched& sched, std::string_view headline) noexcept {
  writeToStderr(headline);
  writeToStderr(dump(sched));
  std::_Exit(2);
}

// Any thread but ours might wake a goroutine.
bool hasOtherThreads(const Sched& sched) noexcept {
  struct stat tasks {};  // a folder has two links, and one for each folder in it
  constexpr int kSteward = 1;
  return ::stat("/proc/self/task", &tasks) != 0 ||
         static_cast<int>(tasks.st_nlink) - 2 != sched.threads + sched.sysmonThreads + kSteward;
}

bool isStill(Sched& sched) noexcept {
  const SchedLock lock(sched);
  return sched.idlePs == sched.procs && sched.lostMs == 0 && !sched.stopping && !sched.draining &&
         sched.levelsWithWork() == 0 && sched.firstTimer() == kNever;
}

}  // namespace

QuitSignal::QuitSignal() noexcept {
  struct sigaction now {};
  ::sigaction(SIGQUIT, nullptr, &now);
  if (now.sa_handler == SIG_DFL) handler_.emplace(SIGQUIT, onQuit, previousOnQuit);
}

void dieIfQuitting(Sched& sched) noexcept {
  if (quitting.load()) die(sched, "gort: SIGQUIT\n\n");
}

bool onlyAThreadCouldWake(Sched& sched) noexcept {
  if (!isStill(sched)) return false;
  bool hope = false;
  sched.stacks.forEach([&hope](const G& g) {
    const GState state = g.state.load();
    hope |= state != GState::kDead && (state != GState::kWaiting || isSocketWait(g.reason));
  });
  return !hope;
}

void dieIfDeadlocked(Sched& sched) noexcept {
  // If nothing ran from before the first look until after the last, they all saw one state.
  const std::uint64_t dispatches = statsOf(sched).dispatches;
  if (!isStill(sched) || hasOtherThreads(sched) || !onlyAThreadCouldWake(sched)) return;
  if (!isStill(sched) || statsOf(sched).dispatches != dispatches) return;
  std::fflush(stdout);
  die(sched, "gort: fatal: deadlock: every goroutine is asleep, and nothing can wake one\n\n");
}

}  // namespace gort::detail
