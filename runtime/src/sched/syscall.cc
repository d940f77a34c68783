// blocking(): marks the M, so that sysmon may give its P away, and gets a P back afterwards.
//
// A call site that has been slow twice in a row hands its P off at once, which saves the others
// the wait for sysmon. One quick call takes that back. One that has long been quick is watched no
// more closely than other code.
// Go counterpart: entersyscall, entersyscallblock, exitsyscall.
#include "sched/syscall.h"

#include <gort/detail/regions.h>

#include "sched/context.h"
#include "sched/queues.h"
#include "sched/section.h"
#include "sched/service.h"
#include "sched/turn.h"

namespace gort::detail {
namespace {

constexpr Nanos kSlowCall = 400 * kMicro;
constexpr std::uint8_t kSlowCallsToPredict = 2;
constexpr std::uint8_t kQuickCallsToTrust = 255;
constexpr int kTopScore = 128;

// Many threads share a site, so it is written only when it changes.
void step(std::atomic<std::uint8_t>& count, int by, int most) noexcept {
  const std::uint8_t before = count.load(std::memory_order_relaxed);
  const auto after = static_cast<std::uint8_t>(std::clamp(before + by, 0, most));
  if (after != before) count.store(after, std::memory_order_relaxed);
}

void countInARow(std::atomic<std::uint8_t>& count, bool again, int most) noexcept {
  step(count, again ? 1 : -most, most);
}

// The caller is that M, or has won its ownership word.
void loseP(SchedLock& lock, M& m) noexcept GORT_REQUIRES(schedLock) {
  ++lock->totals.handoffs;
  ++lock->detached.lost;
  observeHandoff(*m.g, *m.p);
  P& p = *m.p;
  p.runs.add(std::max(p.runs.end(), p.turn.start()), nanotime(), 0, m.g->label, m.g->origin.id);
  handoffP(lock, m);
}

void queueLost(SchedLock& lock, G& g, bool preempted) noexcept GORT_REQUIRES(schedLock) {
  g.queuedIn = kOnItsWay;
  g.become<GState::kRunning, GState::kRunnable>();
  --lock->detached.lost;
  observeWake(g, Cause::kUnblocked, nullptr, nanotime());
  if (preempted) g.usage.wakeWeight = 0;
  queueGlobal(lock, g);
}

void enterSyscall(G& g, const BlockingSite& site, void* frame) noexcept {
  GORT_CHECK(g.sections == 0, "blocking() was called inside the runtime");
  enterRuntime(g, MayMove::kYes);
  ++g.m->p->counters.syscalls;
  g.m->thread.setBatch(false);  // or it would wait for the core when the call ends
  const bool slow = site.slowCalls.load(std::memory_order_relaxed) >= kSlowCallsToPredict;
  const bool quick = site.quickCalls.load(std::memory_order_relaxed) == kQuickCallsToTrust;
  g.m->syscallIsMostlyBrief = site.briefScore.load(std::memory_order_relaxed) > kTopScore / 2;
  beginSyscall(g, frame,
               slow && g.sched->settings.handoff ? Expect::kSlow
               : quick                           ? Expect::kQuick
                                                 : Expect::kAnything);
}

void exitSyscall(G& g, BlockingSite& site) noexcept {
  const Nanos length = nanotime() - g.m->syscallStart;
  const bool keptP = endSyscall(g);
  countInARow(site.slowCalls, !keptP && length >= kSlowCall, kSlowCallsToPredict);
  countInARow(site.quickCalls, keptP, kQuickCallsToTrust);
  // It rises while fewer than one call in five is long.
  step(site.briefScore, length < kSyscallGrace ? 1 : -4, kTopScore);
  if (!keptP) regainPOrStop(g, MayMove::kYes);
  leaveRuntime(g, MayMove::kYes);
}

}  // namespace

void beginSyscall(G& g, void* frame, Expect expect) noexcept {
  M& m = *g.m;
  setCurrentG(nullptr);
  m.stop.flushSignal();
  m.syscallStart = nanotime();
  g.stack.frame = frame;
  observe(Step::kBlock, g, *m.p);
  if (expect == Expect::kSlow) {
    SchedLock lock(m.sched);
    loseP(lock, m);
  } else {
    setAlarmForSyscall(m, expect == Expect::kQuick);
  }
  m.ownership.leaveRuntime(expect == Expect::kSlow ? Mode::kLost : Mode::kSyscall);
}

bool endSyscall(G& g) noexcept {
  M& m = *g.m;
  const bool keptP = m.ownership.enterRuntime();
  setCurrentG(&g);
  m.syscallStart = 0;
  m.syscallIsMostlyBrief = false;
  if (!keptP) return false;
  observe(Step::kUnblock, g, *m.p);
  m.sched.alarm.noteChange();
  return true;
}

bool retake(SchedLock& lock, M& m, Ownership::Seen seen) noexcept {
  if (!m.ownership.take(seen)) return false;
  loseP(lock, m);
  return true;
}

bool regainP(G& g, MayMove mayMove, bool preempted) noexcept {
  M& m = *g.m;
  Sched& sched = m.sched;
  if (m.locks.any()) mayMove = MayMove::kNo;
  chargeLost(m, g);
  g.account.job.preempted = preempted;
  {
    SchedLock lock(sched);
    if (sched.world.isOver()) return false;
    if (acquireIdleP(lock, m, m.oldP)) {
      --sched.detached.lost;
    } else if (mayMove == MayMove::kNo) {
      markHeld(lock, g);
      queueLost(lock, g, preempted);
    }
  }
  if (P* p = m.p) {
    const Level level = levelOf(sched.settings, g);
    p->history.sharesUntil = 0;
    beginTurn(sched, *p, g, {level, level}, nanotime());
    observeRun(g, *p);
    return true;
  }
  if (mayMove == MayMove::kNo) {
    sched.alarm.noteOutsideWork();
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
    queueLost(lock, g, g.account.job.preempted);
    // A P may have fallen idle since regainP() tried.
    if (m.lockedG != nullptr) {
      startM(lock);
    } else if (acquireIdleP(lock, m)) {
      return;
    }
  }
  m.sched.alarm.noteOutsideWork();
}

[[gnu::noinline]] BlockingRegion::BlockingRegion(BlockingSite& site) noexcept
    : site_(site), g_(currentG()) {
  if (g_ == nullptr) return;
  // Our caller's frame, since ours is gone before the call blocks.
  enterSyscall(*g_, site, *static_cast<void**>(__builtin_frame_address(0)));
}

BlockingRegion::~BlockingRegion() {
  if (g_ != nullptr && currentM() != nullptr) exitSyscall(*g_, site_);  // not in a forked child
}

}  // namespace gort::detail
