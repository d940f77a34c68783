// blocking(): marks the M, so that sysmon may give its P away, and gets a P back afterwards.
//
// A call site that has been slow twice in a row hands its P off at once, which saves the others
// the wait for sysmon. One quick call takes that back. One that has long been quick is watched no
// more closely than other code.
// Go counterpart: entersyscall, entersyscallblock, exitsyscall.
#include "sched/syscall.h"

#include <gort/detail/regions.h>

#include "preempt/hold.h"
#include "preempt/signal.h"
#include "sched/context.h"
#include "sched/idle.h"
#include "sched/kernel_hints.h"
#include "sched/queues.h"
#include "sched/section.h"
#include "sched/service.h"
#include "sched/slice.h"
#include "sysmon/judge.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

constexpr Nanos kSlowCall = 400 * kMicro;
constexpr std::uint8_t kSlowCallsToPredict = 2;
constexpr std::uint8_t kQuickCallsToTrust = 255;

void queue(SchedLock& lock, G& g) noexcept {
  g.queuedIn = kOnItsWay;
  g.become<GState::kRunning, GState::kRunnable>();
  --lock->lostMs;
  observeWake(g, Cause::kUnblocked, nullptr, nanotime());
  if (g.preempted) g.wakeWeight = 0;
  queueGlobal(lock, g);
}

void enterSyscall(G& g, const BlockingSite& site, void* frame) noexcept {
  GORT_CHECK(g.sections == 0, "blocking() was called inside the runtime");
  enterRuntime(g, MayMove::kYes);
  M& m = *g.m;
  Sched& sched = m.sched;
  setCurrentG(nullptr);
  flushPreemptSignal(m);
  leaveRelay(m);  // a child process or a thread would inherit the policy
  const Nanos now = nanotime();
  m.syscallStart = now;
  ++m.p->counters.syscalls;
  g.frame = frame;
  observe(Step::kBlock, g, *m.p);

  Mode mode = Mode::kSyscall;
  if (site.slowCalls.load(std::memory_order_relaxed) >= kSlowCallsToPredict &&
      sched.policy.handoff) {
    SchedLock lock(sched);
    loseP(lock, m);
    mode = Mode::kLost;
  } else {
    const Slice& slice = m.p->slice;
    const bool young = now - slice.start < std::min(slice.guard(), sched.policy.slices.first);
    const bool trusted = site.quickCalls.load(std::memory_order_relaxed) == kQuickCallsToTrust;
    const Nanos grace = std::max(kSyscallGrace, trusted ? sched.alarm.horizon() : 0);
    sched.alarm.keepWithin(now, grace, /*mayPostpone=*/young);
  }
  m.ownership.leaveRuntime(mode);
}

void exitSyscall(G& g, BlockingSite& site) noexcept {
  M& m = *g.m;
  const bool keptP = m.ownership.enterRuntime();
  setCurrentG(&g);

  const std::uint8_t before = site.slowCalls.load(std::memory_order_relaxed);
  const bool slow = !keptP && nanotime() - m.syscallStart >= kSlowCall;
  const auto after =
      static_cast<std::uint8_t>(slow ? std::min<int>(before + 1, kSlowCallsToPredict) : 0);
  if (after != before) site.slowCalls.store(after, std::memory_order_relaxed);
  const std::uint8_t quick = site.quickCalls.load(std::memory_order_relaxed);
  if (!keptP || quick < kQuickCallsToTrust) {
    site.quickCalls.store(static_cast<std::uint8_t>(keptP ? quick + 1 : 0),
                          std::memory_order_relaxed);
  }
  m.syscallStart = 0;

  if (!keptP) {
    regainPOrStop(g, MayMove::kYes);
  } else {
    observe(Step::kUnblock, g, *m.p);
    m.sched.alarm.attend();
  }
  leaveRuntime(g, MayMove::kYes);
}

}  // namespace

void loseP(SchedLock& lock, M& m) noexcept {
  ++lock->handoffs;
  ++lock->lostMs;
  observe(Step::kHandoff, *m.g, *m.p);
  handoffP(lock, m);
}

bool regainP(G& g, MayMove mayMove, bool preempted) noexcept {
  M& m = *g.m;
  Sched& sched = m.sched;
  chargeLost(m, g);
  g.preempted = preempted;
  {
    SchedLock lock(sched);
    if (sched.over) return false;
    if (acquireIdleP(lock, m, m.oldP)) {
      --sched.lostMs;
    } else if (mayMove == MayMove::kNo) {
      queue(lock, g);
      markHeld(lock, g);
    }
  }
  if (P* p = m.p) {
    const Level level = levelOf(sched.policy, g);
    p->sharesUntil = 0;
    beginSlice(sched, *p, g, {level, level}, nanotime());
    observeRun(g, *p);
    return true;
  }
  if (mayMove == MayMove::kNo) {
    sched.alarm.notify();
    return sleepHeld(g);
  }
  handBack(g, Handback::Why::kNoP);
  return true;
}

void regainPOrStop(G& g, MayMove mayMove) noexcept {
  if (regainP(g, mayMove, false)) return;
  for (Note never;;) never.wait();
}

void queueWithoutP(M& m, G& g) noexcept {
  {
    SchedLock lock(m.sched);
    queue(lock, g);
    // A P may have fallen idle since regainP() looked.
    if (m.lockedG != nullptr) {
      startM(lock);
    } else if (acquireIdleP(lock, m)) {
      return;
    }
  }
  m.sched.alarm.notify();
}

[[gnu::noinline]] BlockingRegion::BlockingRegion(BlockingSite& site) noexcept
    : site_(site), g_(currentG()) {
  if (g_ == nullptr) return;
  // Our caller's frame, since ours is gone before the call blocks.
  enterSyscall(*g_, site, *static_cast<void**>(__builtin_frame_address(0)));
}

BlockingRegion::~BlockingRegion() {
  if (g_ != nullptr) exitSyscall(*g_, site_);
}

}  // namespace gort::detail
