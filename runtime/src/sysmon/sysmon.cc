#include "sysmon/sysmon.h"

#include "policy/waking.h"
#include "sched/convoy.h"
#include "sched/queues.h"
#include "sched/syscall.h"

namespace gort::detail {
namespace {

// A sole P may put sysmon off for this long.
constexpr Nanos kMaxPostponement = 100 * kMilli;

// Outside kDemand, as in Go: how long the poller may go unpolled.
constexpr Nanos kPollPeriod = 10 * kMilli;

// How long the probe's descriptors stay open unused.
constexpr Nanos kProbeLinger = 100 * kMilli;

}  // namespace

bool Sysmon::check(bool pollerReady) noexcept {
  sched_.alarm.beginCheck();
  ++sched_.totals.sysmonChecks;
  now_ = nanotime();
  modes_ = sched_.settings.modes();
  stranded_ = sched_.ownersAreStranded();
  const bool wasWatching = plan_.watching;
  plan_ = {.patience = modes_.demand() ? kMaxPostponement : kPollPeriod,
           .soleP = sched_.procs.count() == 1};
  sampleEveryP();
  plan_.delay = modes_.slices.checkDelay(traffic_.isRelaxed());
  // Behind a long run, the Ps that are woken must pass the wake-up on, whatever their own runs
  // were.
  const bool mayPutOff =
      traffic_.isRelaxed() && plan_.delay <= kLongestPutOff && !(anyRanLong_ && sched_.anyWork());
  if (sched_.mayPutOffWakes != mayPutOff) sched_.mayPutOffWakes = mayPutOff;
  pollIfNeeded(pollerReady || !wasWatching);
  fireOrphanTimers();
  judgeEveryP();
  insistOn(lost_.check(now_, busy_ > 0));
  sched_.housekeeper.ringIfAsked();

  if (plan_.ticking) checkBy(now_ + plan_.delay);
  if (busy_ == 0) checkBy(traffic_.relaxedUntil());  // or it would end a quiet spell relaxed
  closeIdleProbe();
  if (plan_.at != kNever) insistOn(now_ + plan_.patience);
  sched_.alarm.endCheck(plan_, now_);
  return plan_.watching;
}

void Sysmon::sample(const P& p, Seen& seen) const noexcept {
  const M& m = *seen.m;
  seen.ownership = m.ownership.sample();
  // An M outside the runtime keeps its P, so if it has this one now, `ownership` speaks of it.
  const Mode mode = m.p == &p ? seen.ownership.mode() : Mode::kRuntime;
  if (const std::uint64_t tick = p.turn.tick(); tick != seen.tick) {
    seen.tick = tick;
    seen.tickSince = now_;
  }
  const Nanos start = p.turn.start();
  const Nanos syscallStart = m.syscallStart;
  const G* g = m.g;
  seen.sample = {.mode = mode == Mode::kSyscall && syscallStart == 0 ? Mode::kRuntime : mode,
                 .pure = g != nullptr && g->pure > 0,
                 .turn = p.turn.terms(),
                 .ran = std::max<Nanos>(now_ - (start != 0 ? start : seen.tickSince), 0),
                 .inSyscall = std::max<Nanos>(now_ - syscallStart, 0),
                 .mostlyBrief = m.syscallIsMostlyBrief};
  if (g != nullptr) seen.sample.turn.loan = g->loans.best();
}

void Sysmon::discountWaitForCore(const P& p, Seen& seen) noexcept {
  PSample& sample = seen.sample;
  if (!sample.mayLackACore(traffic_.isRelaxed())) return;
  M& m = *seen.m;
  if (m.g == nullptr) return void(sample.ran = 0);  // the turn is over
  Nanos cpuTime = m.thread.cpuTime();
  const Nanos lost = std::min(p.turn.lost() + m.stopwatch.timeLost(now_, cpuTime), sample.ran);
  if (lost < sample.ran / 2) return;
  // Without /proc it counts as asleep, and act() decides.
  if (sample.mode != Mode::kRuntime && probe_.isAsleep(m.thread, cpuTime, sample.ran)) return;
  sample.discount(lost);
}

void Sysmon::sampleEveryP() noexcept {
  busy_ = 0;
  anyStalled_ = anyOverran_ = anyRanLong_ = false;
  for (const auto& p : sched_.procs.all()) {
    Seen& seen = seen_[p->id];
    seen.m = p->m;
    if (seen.m == nullptr) continue;
    sample(*p, seen);
    busyPs_[busy_++] = p.get();
    if (seen.sample.ran >= modes_.slices.quickRun()) {
      anyOverran_ = true;
      discountWaitForCore(*p, seen);
      anyRanLong_ |= seen.sample.ran >= modes_.slices.quickRun();
    }
    anyStalled_ |= judge(seen.sample, {}, modes_).stalled;
  }
  traffic_.update(now_, busy_ > 0, sched_.total(&Counters::dispatches),
                  sched_.total(&Counters::longRuns) + sched_.totals.handoffs);
}

void Sysmon::pollIfNeeded(bool mayBeReady) noexcept {
  Netpoll& netpoll = sched_.netpoll;
  // While the world waits to stop too: the hog that holds it up may end when its client leaves.
  if ((busy_ == 0 && !stranded_) || !netpoll.isUnattended()) return;
  plan_.watching = anyStalled_ || stranded_;
  bool due = plan_.watching && mayBeReady;
  if (!modes_.demand()) {
    due |= now_ - netpoll.lastPoll() >= kPollPeriod;
    insistOn((due ? now_ : netpoll.lastPoll()) + kPollPeriod);
  }
  if (due) queueReady(wakeAll(sched_, netpoll.poll(now_), nullptr));
}

// A P that has no M, being idle or given up, leaves its timers to the M in the poller, if any.
void Sysmon::fireOrphanTimers() noexcept {
  if (busy_ == 0 && !stranded_) return;
  if (sched_.world.isStopping() || sched_.netpoll.waitingUntil() != 0) return;
  for (const auto& p : sched_.procs.all()) {
    if (seen_[p->id].m != nullptr) continue;
    queueReady(wakeAll(sched_, p->timers.fire(now_), Cause::kTimer, nullptr));
    insistOn(p->timers.next());
  }
}

void Sysmon::queueReady(GList woken) noexcept {
  if (woken.empty()) return;
  SchedLock lock(sched_);
  queueGlobal(lock, woken);
}

// Returns true if an idle P will take what waits in the global queue.
bool Sysmon::wakeIdleP() noexcept {
  if (sched_.procs.idle() == 0 || sched_.world.isStopping()) return false;
  // A P that has been busy for long leaves its sockets and timers to an idle one.
  const bool unwatched = (anyStalled_ || anyOverran_) && sched_.netpoll.waitingUntil() == 0;
  if (unwatched || sched_.anyWork()) wakeP(sched_);
  return !sched_.threads.areShort();
}

void Sysmon::judgeEveryP() noexcept {
  const Levels paused = sched_.pacing.paused();
  Backlog backlog;
  for (Levels left = wakeIdleP() ? 0 : sched_.global.levels() & ~paused; left != 0;
       left &= left - 1) {
    backlog.add(firstOf(left), sched_.global.size(firstOf(left)));
  }
  const Nanos paceStep = sched_.needsPacing() ? sched_.pacing.step() : kNever;

  // The P whose job has had the most comes first.
  const std::span busy(busyPs_.data(), busy_);
  std::ranges::sort(busy, std::greater(), [this](const P* p) {
    const PSample& sample = seen_[p->id].sample;
    return sample.turn.seniority(sample.ran, modes_.slices);
  });
  for (P* p : busy) {
    const Seen& seen = seen_[p->id];
    const Nanos timer = p->timers.next();
    if (timer > now_) checkBy(timer);
    const Levels local = (p->queue.levels() & ~paused) | (timer <= now_ ? bit(0) : 0);
    const G* g = seen.m->g;
    const Siblings set = g != nullptr && timer > now_ ? g->account.siblings.get() : 0;
    const Pressure pressure{
        .waiting = local | backlog.levels(),
        .onlySiblings = set != 0 && (local == 0 || p->queue.siblings() == set) &&
                        (backlog.levels() == 0 || sched_.global.siblings() == set),
        .paceStep = paceStep,
        .stopping = sched_.world.isStopping(),
        .heldGs = sched_.detached.held > 0 || sched_.lockTable.owners > 0,
        .convoy = now_ < sched_.detached.convoyUntil};
    Verdict verdict = judge(seen.sample, pressure, modes_);
    if (verdict.ask || verdict.retake) backlog.claim(local);
    // A G that gets its signal stops, and the P's next turn sets the alarm as it needs.
    if (act(*p, seen, verdict) && plan_.watching) {
      verdict.again = std::min(modes_.slices.full, kPollPeriod);
    }

    const Mode mode = seen.sample.mode;
    const bool young = seen.sample.isYoung(modes_);
    plan_.ticking |= mode == Mode::kRuntime || young || verdict.retake;
    const bool tickWillDo =
        verdict.retake || (young && mode != Mode::kSyscall && traffic_.isRelaxed());
    if (verdict.again != kNever && !tickWillDo) checkBy(now_ + verdict.again);
  }
}

// Returns true if it has sent a signal that will stop the G.
bool Sysmon::act(P& p, const Seen& seen, const Verdict& verdict) noexcept {
  M& m = *seen.m;
  // A pure region does not sleep, and asking costs more than the signal.
  const bool probe = verdict.signal ? !seen.sample.pure : verdict.retakeIfAsleep;
  const Nanos unseen = probe ? now_ - std::exchange(m.watch.checkedAt, now_) : 0;
  const bool asleep =
      probe && probe_.isAsleep(m.thread, m.watch.cpuTime, std::min(unseen, seen.sample.ran));
  if (verdict.retake || (asleep && verdict.retakeIfAsleep)) {
    plan_.ticking = true;  // the P's next M may begin before this check ends
    {
      SchedLock lock(sched_);
      if (!retake(lock, m, seen.ownership) || seen.sample.mode != Mode::kUser) return false;
      breakConvoy(lock, seen.sample.turn.choice.level, now_);
    }
    lost_.add(m, now_);
    return false;
  }
  if (!verdict.ask) return false;
  p.turn.askToEnd(seen.tick, seen.sample.ran);
  m.stop.ask(verdict.outsideLibc);
  if (!verdict.signal || asleep) return false;
  if (!m.stop.signal(m.thread, m.ownership, seen.ownership)) return false;
  ++sched_.totals.signals;
  return !verdict.outsideLibc;
}

// A P that goes idle asks for no check, so the last one must be planned here.
void Sysmon::closeIdleProbe() noexcept {
  if (probe_.takeUsed()) probeOpenUntil_ = now_ + kProbeLinger;
  if (busy_ > 0 && now_ < probeOpenUntil_) return insistOn(probeOpenUntil_);
  probe_.closeAll();
  probeOpenUntil_ = 0;
}

}  // namespace gort::detail
