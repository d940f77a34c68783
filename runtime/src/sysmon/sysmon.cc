// It looks only for a reason: see alarm.h.
// Go counterpart: sysmon, retake, preemptone.
#include "sysmon/sysmon.h"

#include "preempt/signal.h"
#include "sched/idle.h"
#include "sched/netpoll.h"
#include "sched/queues.h"
#include "sysmon/judge.h"
#include "sysmon/lock_watch.h"
#include "sysmon/lost_watch.h"
#include "sysmon/pace.h"
#include "sysmon/retake.h"
#include "trace/observe.h"

namespace gort::detail {
namespace {

// A sole P may put sysmon off for this long.
constexpr Nanos kMaxPostponement = 100 * kMilli;

// Outside kDemand, as in Go: how long the poller may go unpolled.
constexpr Nanos kPollPeriod = 10 * kMilli;

// How long the probe's descriptors stay open unused.
constexpr Nanos kProbeLinger = 100 * kMilli;

// How often lost Gs are asked again to stop with the world.
constexpr Nanos kStopPeriod = 200 * kMicro;

class Monitor final : public Sysmon {
 public:
  explicit Monitor(Sched& sched) noexcept : sched_(sched), policy_(sched.policy) {}

  bool look(bool pollerReady) noexcept override {
    sched_.alarm.beginLook();
    ++sched_.sysmonLooks;
    now_ = nanotime();
    const bool wasWatching = plan_.watching;
    plan_ = {.patience = policy_.demand() ? kMaxPostponement : kPollPeriod,
             .soleP = sched_.procs == 1};
    survey();
    plan_.horizon = pace_.isRelaxed() ? 5 * policy_.slices.first : policy_.slices.first;
    pollIfNeeded(pollerReady || !wasWatching);
    fireOrphanTimers();
    judgeEveryP();
    watchLostMs();
    if (sched_.stewardAsleep.load() && sched_.stewardAsleep.exchange(false)) sched_.steward.post();

    if (plan_.ticking) lookBy(now_ + plan_.horizon);
    if (busy_ == 0) lookBy(pace_.relaxedUntil());  // or it would end a quiet spell relaxed
    closeIdleProbe();
    if (plan_.at != kNever) insistOn(now_ + plan_.patience);
    sched_.alarm.endLook(plan_, now_);
    return plan_.watching;
  }

 private:
  struct Seen {
    M* m = nullptr;  // null: idle
    Ownership::Seen ownership{};
    std::uint64_t tick = 0;
    Nanos tickSince = 0;
    PSample sample;
  };

  void lookBy(Nanos at) noexcept { plan_.at = std::min(plan_.at, at); }
  void insistOn(Nanos at) noexcept { plan_.latest = std::min(plan_.latest, at); }

  void sample(const P& p, Seen& seen) const noexcept {
    seen.m = p.m;
    if (seen.m == nullptr) return;
    const M& m = *seen.m;
    seen.ownership = m.ownership.look();
    // An M outside the runtime keeps its P, so if it has this one now, `ownership` speaks of it.
    const Mode mode = m.p == &p ? seen.ownership.mode() : Mode::kRuntime;
    if (const std::uint64_t tick = p.slice.tick; tick != seen.tick) {
      seen.tick = tick;
      seen.tickSince = now_;
    }
    const Nanos start = p.slice.start;
    const Nanos syscallStart = m.syscallStart;
    const G* g = m.g;
    seen.sample = {.mode = mode == Mode::kSyscall && syscallStart == 0 ? Mode::kRuntime : mode,
                   .pure = g != nullptr && g->pure > 0,
                   .turn = p.slice.turn(),
                   .ran = std::max<Nanos>(now_ - (start != 0 ? start : seen.tickSince), 0),
                   .inSyscall = std::max<Nanos>(now_ - syscallStart, 0)};
  }

  void survey() noexcept {
    busy_ = 0;
    anyStalled_ = anyOverran_ = false;
    std::uint64_t trouble = sched_.handoffs;
    std::uint64_t dispatches = 0;
    for (const auto& p : sched_.allPs()) {
      Seen& seen = seen_[p->id];
      sample(*p, seen);
      trouble += p->counters.longRuns;
      dispatches += p->counters.dispatches;
      if (seen.m == nullptr) continue;
      ++busy_;
      anyStalled_ |= judge(seen.sample, {}, policy_).stalled;
      anyOverran_ |= seen.sample.ran >= policy_.slices.first;
    }
    pace_.update(now_, busy_ > 0, dispatches, trouble);
  }

  void pollIfNeeded(bool mayBeReady) noexcept {
    // While the world waits to stop too: the hog that holds it up may end when its client leaves.
    if (busy_ == 0 || !pollerIsUnattended(sched_)) return;
    plan_.watching = anyStalled_;
    bool due = anyStalled_ && mayBeReady;
    if (!policy_.demand()) {
      due |= now_ - sched_.lastPoll >= kPollPeriod;
      insistOn((due ? now_ : sched_.lastPoll.get()) + kPollPeriod);
    }
    if (!due) return;
    sched_.lastPoll = now_;
    queue(poll(sched_, 0));
  }

  // Returns true if an idle P will take what waits in the global queue.
  bool wakeIdleP() noexcept {
    if (sched_.idlePs == 0 || sched_.stopping) return false;
    // A busy P that is past its first slice leaves its sockets and timers to an idle one, if it
    // can.
    if (sched_.anyWork() || ((anyStalled_ || anyOverran_) && sched_.pollUntil.load() == 0))
      wakeP(sched_);
    return !sched_.shortOfM;
  }

  // A P that has no M, being idle or given up, leaves its timers to the M in the poller, if any.
  void fireOrphanTimers() noexcept {
    if (busy_ == 0 || sched_.stopping || sched_.pollUntil.load() != 0) return;
    for (const auto& p : sched_.allPs()) {
      if (seen_[p->id].m != nullptr) continue;
      queue(wakeAll(sched_, p->timers.fire(now_), Cause::kTimer, nullptr));
      insistOn(p->timers.next());
    }
  }

  void queue(GList woken) noexcept {
    if (woken.empty()) return;
    SchedLock lock(sched_);
    queueGlobal(lock, woken);
  }

  // The P whose job has had the most comes first.
  std::span<P*> busyPs() noexcept {
    std::size_t count = 0;
    for (const auto& p : sched_.allPs()) {
      if (seen_[p->id].m != nullptr) order_[count++] = p.get();
    }
    const std::span busy(order_.data(), count);
    std::ranges::sort(busy, std::greater(), [this](const P* p) {
      const PSample& sample = seen_[p->id].sample;
      return sample.turn.seniority(sample.ran, policy_.slices);
    });
    return busy;
  }

  void judgeEveryP() noexcept {
    const Levels paused = sched_.pacing.paused();
    Backlog backlog;
    for (Levels left = wakeIdleP() ? 0 : sched_.global.levels() & ~paused; left != 0;
         left &= left - 1) {
      backlog.add(firstOf(left), sched_.global.size(firstOf(left)));
    }
    const Nanos paceStep = sched_.pacing.applies() ? sched_.pacing.step() : kNever;

    for (P* p : busyPs()) {
      const Seen& seen = seen_[p->id];
      Levels local = p->levels() & ~paused;
      const G* g = seen.m->g;
      const Siblings siblings = g != nullptr ? g->siblings.get() : 0;
      bool onlySiblings = siblings != 0 && (local == 0 || p->queuedSiblings.get() == siblings) &&
                          (backlog.levels() == 0 || sched_.global.siblings() == siblings);
      if (p->timers.next() <= now_) {
        local |= bit(0);
        onlySiblings = false;
      } else {
        lookBy(p->timers.next());
      }
      const Pressure pressure{.waiting = local | backlog.levels(),
                              .onlySiblings = onlySiblings,
                              .paceStep = paceStep,
                              .stopping = sched_.stopping,
                              .heldGs = sched_.heldGs > 0,
                              .convoy = now_ < sched_.convoyUntil};
      Verdict verdict = judge(seen.sample, pressure, policy_);
      if (verdict.ask || verdict.retake) backlog.claim(local);
      // A G that gets its signal stops, and the P's next slice sets the alarm as it needs.
      if (act(*p, seen, verdict) && plan_.watching) {
        verdict.again = std::min(policy_.slices.full, kPollPeriod);
      }
      schedule(seen.sample, verdict);
    }
  }

  void schedule(const PSample& p, const Verdict& verdict) noexcept {
    const bool young = p.isYoung(policy_);
    if (p.mode == Mode::kRuntime || young || verdict.retake) plan_.ticking = true;
    if (verdict.again == kNever || verdict.retake) return;
    if (young && p.mode != Mode::kSyscall && pace_.isRelaxed()) return;
    lookBy(now_ + verdict.again);
  }

  // Returns true if it has sent a signal that will stop the G.
  bool act(P& p, const Seen& seen, const Verdict& verdict) noexcept {
    M& m = *seen.m;
    // A pure region does not sleep, and asking costs more than the signal.
    const bool probe =
        (verdict.signal && !seen.sample.pure) || (verdict.relieve && !verdict.signal);
    const bool asleep = probe && probe_.isAsleep(m);
    const bool blocked = asleep && verdict.relieve;
    const auto [lockWaits, lockOwner] = blocked ? noteLockWait(sched_, m, now_) : LockWait{};
    if (verdict.retake || (blocked && lockWaits == 0)) {
      takeP(m, seen);
      return false;
    }
    if (!verdict.ask && lockWaits == 0) return false;
    p.preemptAfter = seen.sample.ran;
    p.lockWaits = lockWaits;
    p.lockOwner = lockOwner;
    m.spareLibc = verdict.gently && lockWaits == 0;
    p.preemptTick = seen.tick;
    fullFence();  // whoever sees the flag sees the tick
    m.preempt = true;
    if (lockWaits == 0 && (!verdict.signal || asleep)) return false;
    if (!signalM(m, seen.ownership)) return false;
    ++sched_.signals;
    return !m.spareLibc;
  }

  void takeP(M& m, const Seen& seen) noexcept {
    plan_.ticking = true;  // the P's next M may begin before this look ends
    {
      SchedLock lock(sched_);
      if (!retake(lock, m, seen.ownership) || seen.sample.mode != Mode::kUser) return;
    }
    lost_.add(m);
    lostNews_ = now_;
  }

  // With every P idle, a lost G takes the core from nobody.
  void watchLostMs() noexcept {
    if (sched_.stoppingLost) {
      if (!lost_.stopAll(sched_, probe_, now_)) return insistOn(now_ + kStopPeriod);
      SchedLock lock(sched_);
      sched_.stoppingLost = false;
      lock.post(sched_.worldStopped);
    }
    if (lost_.empty() || !policy_.preempts() || (busy_ == 0 && !sched_.stopping)) return;
    if (now_ >= lostCheckAt_) {
      if (lost_.check(sched_, probe_)) lostNews_ = now_;
      const Nanos pause = std::max((now_ - lostNews_) / 4, 5 * policy_.slices.first);
      lostCheckAt_ = now_ + std::min(pause, policy_.slices.full);
    }
    insistOn(lostCheckAt_);
  }

  // A P that goes idle asks for no look, so the last one must be planned here.
  void closeIdleProbe() noexcept {
    if (probe_.takeUsed()) probeOpenUntil_ = now_ + kProbeLinger;
    if (busy_ > 0 && now_ < probeOpenUntil_) return insistOn(probeOpenUntil_);
    probe_.closeAll();
    probeOpenUntil_ = 0;
  }

  Sched& sched_;
  const Policy& policy_;
  ThreadProbe probe_;
  Nanos probeOpenUntil_ = 0;
  LostWatch lost_;
  Nanos lostNews_ = 0;
  Nanos lostCheckAt_ = 0;
  Pace pace_;

  // Of the current look.
  Nanos now_ = 0;
  Alarm::Plan plan_;
  int busy_ = 0;
  bool anyStalled_ = false;
  bool anyOverran_ = false;
  std::array<Seen, kMaxProcs> seen_;
  std::array<P*, kMaxProcs> order_;
};

}  // namespace

std::unique_ptr<Sysmon> Sysmon::make(Sched& sched) { return std::make_unique<Monitor>(sched); }

}  // namespace gort::detail
