#include "sched/lanes.h"

#include <utility>

#include "sched/idle.h"
#include "sched/slice.h"

namespace gort::detail {
namespace {

// A prime, so that it does not fall in step with a pattern in the work.
constexpr std::uint64_t kGlobalQueuePeriod = 61;

// Stopping a long-running G takes about this long, and is no part of the share that it is owed.
constexpr Nanos kPreemptionCost = 30 * kMicro;

// A G that has parked in time this often has more likely met a stall of its core than begun a long
// job.
constexpr std::uint8_t kPromptRunsToExcuse = 2;

// More than reading a request and answering the one before.
constexpr std::uint32_t kIoCallsOfABusyG = 3;

G* takeRunnext(P& p) noexcept {
  if (p.runnext.load(std::memory_order_relaxed) == nullptr) return nullptr;
  return p.runnext.exchange(nullptr, std::memory_order_relaxed);
}

// Takes one G, and moves this P's fair part of the rest to its ring if that is empty.
G* takeGlobal(Sched& sched, P& p, Lane lane) noexcept {
  if ((sched.global.lanesWithWork() & bit(lane)) == 0) return nullptr;
  const SchedLock lock(sched);
  G* first = sched.global.popFront(lane);
  if (lane > kOrdinary || !p.ring(lane).empty()) return first;
  auto count = std::min<std::size_t>(sched.global.size(lane) / sched.procs, RunQueue<G*>::kHalf);
  for (; count > 0 && !sched.global.front(lane)->held; --count) {
    p.ring(lane).push(sched.global.popFront(lane), [](G*) { fatal("an empty ring spilled"); });
  }
  return first;
}

G* take(Sched& sched, P& p, Lane lane) noexcept {
  if (lane > kOrdinary) return takeGlobal(sched, p, lane);
  G* g = nullptr;
  if (p.slice.tick % kGlobalQueuePeriod == 0) g = takeGlobal(sched, p, lane);
  if (g == nullptr && lane == kOrdinary) g = takeRunnext(p);
  if (g == nullptr) g = p.ring(lane).pop();
  return g != nullptr ? g : takeGlobal(sched, p, lane);
}

// Lets runnext go on in the current slice, or sends it to the back if that is used up.
G* inheritSlice(Sched& sched, P& p, Lanes waiting, Nanos now) noexcept {
  const Slice& slice = p.slice;
  if (slice.lane > kOrdinary || (slice.lane == kOrdinary && (waiting & bit(kWoken)) != 0)) {
    return nullptr;
  }
  G* g = takeRunnext(p);
  if (g == nullptr) return nullptr;
  const bool expired = slice.start != 0 && now - slice.start >= slice.length;
  ++p.inherited;
  if (p.inherited < kMaxInherited && p.preemptTick != slice.tick && !expired) return g;
  queueLocal(sched, p, kOrdinary, *g);
  return nullptr;
}

void charge(const Policy& policy, P& p, Lanes waiting, Lane ran, Nanos time) noexcept {
  for (int lane = 0; lane < kLanes - 1; ++lane) {
    Share& share = p.shares[lane];
    if ((waiting & below(lane)) == 0) {
      share.forget();
    } else if (lane == ran) {
      share.owe(Policy::owed(lane, time), policy.quantum(lane));
    } else if (lane < ran) {
      share.pay(ran > kOrdinary ? std::max(time - kPreemptionCost, time / 8) : time);
    }
  }
}

void chargeShares(const Policy& policy, P& p, Lanes waiting, Nanos now) noexcept {
  const Nanos time = p.chargedUntil == 0 ? 0 : now - p.chargedUntil;
  p.chargedUntil = now;
  const Nanos joined = joinedPart(policy, p, time);
  charge(policy, p, waiting, p.slice.lane, time - joined);
  if (joined > 0) charge(policy, p, waiting, kNewlyLong, joined);
}

Lane chooseLane(const P& p, Lanes waiting) noexcept {
  for (const Lane lane : {kWoken, kOrdinary, kNewlyLong}) {
    if ((waiting & bit(lane)) == 0) continue;
    if ((waiting & below(lane)) == 0 || !p.shares[lane].isTheirTurn()) return lane;
  }
  return kLong;
}

}  // namespace

void queueLocal(Sched& sched, P& p, Lane lane, G& g) noexcept {
  GList spilled;
  p.ring(lane).push(&g, [&spilled](G* old) { spilled.pushBack(*old); });
  if (spilled.empty()) return;
  const SchedLock lock(sched);
  sched.global.splice(lane, spilled);
}

void queueNext(Sched& sched, P& p, G& g) noexcept {
  if (p.runnext.load(std::memory_order_relaxed) == nullptr) {
    p.runnext.store(&g, std::memory_order_release);  // [runnext-publish] only we ever fill it
  } else if (G* old = p.runnext.exchange(&g, std::memory_order_release)) {
    queueLocal(sched, p, kOrdinary, *old);
  }
}

void queueWoken(Sched& sched, P& p, GList& list) noexcept {
  if (list.empty()) return;
  const bool several = list.size() > 1 || p.lanesWithWork() != 0;
  while (G* g = list.popFront()) queueLocal(sched, p, sched.policy.wokenLane(), *g);
  if (several || sched.global.lanesWithWork() != 0) wakeOtherP(sched);
}

void queueFromOutside(Sched& sched, GList list) noexcept {
  if (list.empty()) return;
  {
    SchedLock lock(sched);
    sched.global.splice(sched.policy.wokenLane(), list);
    if (sched.idlePs > 0) {
      fullFence();  // [wake-or-see]
      if (sched.spinners.load() == 0) startM(lock);
      if (!sched.shortOfM) return;
    }
  }
  sched.alarm.notify();
}

void moveWorkToGlobal(SchedLock& lock, P& p) noexcept {
  if (G* g = takeRunnext(p)) lock->global.pushBack(kOrdinary, *g);
  for (const Lane lane : {kWoken, kOrdinary}) {
    while (G* g = p.ring(lane).pop()) lock->global.pushBack(lane, *g);
  }
}

void queueLast(SchedLock& lock, G& g) noexcept {
  g.sliceLeft = lock->policy.timeSlice;
  lock->global.pushBack(lock->policy.demand() ? kLong : kOrdinary, g);
}

void queuePreempted(SchedLock& lock, P& p, G& g) noexcept {
  const Policy& policy = lock->policy;
  if (!policy.demand()) return queueLast(lock, g);
  const Nanos ran = p.slice.start != 0 ? nanotime() - p.slice.start : p.preemptAfter.get();
  const Lane lane = p.slice.lane;
  if (lane > kOrdinary) g.sliceLeft -= ran;
  // A G that keeps serving a socket, such as a listener in a rush, is busy but no hog.
  if (p.ioCalls >= kIoCallsOfABusyG) {
    g.promptRuns = kPromptRunsToExcuse;
    return lock->global.pushBack(kOrdinary, g);
  }
  if (lane > kOrdinary && g.sliceLeft >= policy.firstSlice / 2) {
    return lock->global.pushFront(lane, g);  // it keeps the rest of its turn
  }
  if (std::exchange(g.promptRuns, 0) >= kPromptRunsToExcuse && lane <= kOrdinary) {
    g.sliceLeft = policy.firstSlice;
    return lock->global.pushFront(kNewlyLong, g);
  }
  // Socket calls beyond the one that it woke for show a G at work on short requests. A stall of its
  // core can use up any turn, and must not cost it a round of the hogs.
  if (lane != kLong && p.ioCalls > (lane == kWoken ? 1 : 0)) {
    g.sliceLeft = policy.probation;
    return lock->global.pushBack(kNewlyLong, g);
  }
  if (lane > kOrdinary || (ran >= policy.probation && p.ioCalls == 0)) return queueLast(lock, g);
  g.sliceLeft = policy.probation - joinedPart(policy, p, ran);
  if (g.sliceLeft < policy.firstSlice / 2) return queueLast(lock, g);
  lock->global.pushBack(kNewlyLong, g);
}

G* pick(Sched& sched, P& p, Nanos now) noexcept {
  for (;;) {
    const Lanes waiting = p.lanesWithWork() | sched.global.lanesWithWork();
    if (waiting == 0) return nullptr;
    if (now == 0 && waiting != bit(kOrdinary)) now = nanotime();
    if (G* g = inheritSlice(sched, p, waiting, now)) return g;

    if (now != 0) {
      chargeShares(sched.policy, p, waiting, now);
    } else {
      p.chargedUntil = 0;
    }
    const Lane lane = chooseLane(p, waiting);
    if (G* g = take(sched, p, lane)) {
      beginSlice(sched, p, *g, lane, now);
      return g;
    }
  }
}

}  // namespace gort::detail
