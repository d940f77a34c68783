#include "sched/convoy.h"

namespace gort::detail {
namespace {

// How long after a likely lock wait sysmon goes on watching for the next.
constexpr Nanos kConvoyFor = kSecond;

// Each costs the Gs of the sleeper's level a short turn, though it may sleep for another reason.
constexpr int kMostSuspects = 3;

}  // namespace

void breakConvoy(SchedLock& lock, Level level, Nanos now) noexcept {
  List<M>& suspects = lock->detached.heldInLibc;
  if (suspects.empty() || !lock->settings.demand()) return;
  lock->detached.convoyUntil = now + kConvoyFor;
  GList first;
  for (int i = 0; i < kMostSuspects && !suspects.empty(); ++i) {
    const G* suspect = suspects.popFront()->g;
    const Level from = suspect->queuedIn;
    if (from == kTaken || from == kOnItsWay || from < level) continue;
    G* g = lock->global.take(from, [suspect](const G& each) { return &each == suspect; });
    if (g != nullptr) first.pushFront(*g);
  }
  while (G* g = first.popFront()) {
    g->account.job.turnLeft = lock->settings.slices.shortest();
    lock->global.pushFront(level, *g);
  }
}

}  // namespace gort::detail
