#include "sched/service.h"

#include <gort/go.h>
#include <gort/internal/section.h>

#include "policy/waking.h"

namespace gort::detail {

// A hundred times the cost of reading the thread's CPU clock, and less than the kernel takes away.
constexpr Nanos kWorthChecking = 50 * kMicro;

namespace {

// Nothing tells where in a lap the thread has lost time. So whatever began within the lap is given
// only the part that cannot lie before it.
Nanos lostSince(Nanos start, Nanos lost, Nanos lapBegan) noexcept {
  return std::max<Nanos>(lost - std::max<Nanos>(start - lapBegan, 0), 0);
}

// Of what the thread has lost in a lap, the time in blocking calls has been entered as such.
void enterTimeLost(Timesheet& sheet, Phase phase, Nanos lost, Nanos began, Nanos now) noexcept {
  lost = lostSince(sheet.spans().front().from, lost, began);
  Nanos to = now;
  for (auto span = sheet.spans().rbegin(); span != sheet.spans().rend() && to > began; ++span) {
    if (span->phase != Phase::kRunning) {
      lost -= to - std::max(span->from, began);
      phase = Phase::kOffCpu;  // that explains the sleep
    }
    to = span->from;
  }
  if (lost < kWorthChecking) return;
  sheet.amend(phase, lost, now);
  sheet.enter(Phase::kRunning, now);
}

}  // namespace

Nanos chargeNow(M& m, G& g, Nanos known) noexcept {
  const Settings& settings = m.sched.settings;
  const Slices& slices = settings.slices;
  Job& job = g.account.job;
  const Stopwatch::Lap lap = m.stopwatch.lap();
  const Nanos now = m.stopwatch.last();
  const Nanos ofJob = partOfJob(g, lap.began, now);
  Nanos time = ofJob;
  if (lap.runs > 1) time = std::min(time, std::max(known, slices.shortest()));
  const bool sinks = job.level != kLastLevel && job.service + time >= slices.startOf(job.level + 1);
  // The whole lap, or what was lost before this job began would be taken off its next run.
  const bool isLong = now - lap.began > kWorthChecking;
  Nanos lost = 0;
  if (sinks || isLong || m.stopwatch.awake() > slices.longRun()) {
    lost = m.stopwatch.takeTimeLost();
    time -= std::min(lostSince(now - ofJob, lost, lap.began), std::max<Nanos>(time, 0));
    lost = isLong ? std::min(lost, now - lap.began) : 0;
    m.p->turn.noteLost(lost);
    const Phase phase = m.stopwatch.takeSlept() ? Phase::kBlocked : Phase::kOffCpu;
    g.usage.forEachSheet(
        [&](Timesheet& sheet) { enterTimeLost(sheet, phase, lost, lap.began, now); });
  }
  if (time > slices.longRun() && settings.demand()) ++m.p->counters.longRuns;
  const Nanos run = now - lap.began - lost;
  m.p->usualRun = usualRunAfter(m.p->usualRun, lap.runs > 1 ? run / lap.runs : run);
  m.p->runs.add(lap.began, now, lost, g.label, g.origin.id);
  job.charge(time, slices);
  if (History& history = m.p->history;
      history.starting == &g && g.account.siblings == history.siblings) {
    history.siblingsService = std::min(job.service, history.siblingsService + slices.quickRun());
  }
  return now;
}

void chargeLost(M& m, G& g) noexcept {
  const Nanos began = m.stopwatch.lap().began;
  const Nanos now = m.stopwatch.last();
  const Nanos time = partOfJob(g, began, now);
  const Nanos lost = m.stopwatch.takeTimeLost();
  g.usage.forEachSheet([&](Timesheet& sheet) {
    const Nanos part = lostSince(sheet.spans().front().from, std::min(lost, now - began), began);
    if (part > 0) sheet.amend(Phase::kBlocked, part, now);
  });
  const Nanos blocked = std::min(lost, time);
  // Or hogs that share a lock, and so mostly wait, would all stay in the first level.
  if (!m.locks.waiting) g.account.job.forgive(blocked, 0, m.sched.settings.slices);
  g.account.job.charge(time - blocked, m.sched.settings.slices);
  g.account.siblings = 0;
}

void settleTimesheets() noexcept {
  const Section section(MayMove::kNo);
  G* g = section.g();
  if (g != nullptr && nanotime() - g->m->stopwatch.last() > kWorthChecking) chargeNow(*g->m, *g);
}

void passServiceBack(Sched& sched, P& p, const G& child) noexcept {
  G* parent = p.queue.next();
  if (parent == nullptr || parent->origin.id != child.account.parent) return;
  if (p.queue.popNext() == nullptr) return;  // a thief has it
  Job& job = parent->account.job;
  if (!isLockWait(parent->reason)) {
    job.setService(std::max(job.service, child.account.job.service), sched.settings.slices);
  }
  p.queue.pushNext(levelOf(sched.settings, *parent), *parent);
}

}  // namespace gort::detail

void gort::beginJob(Clock::time_point now) noexcept {
  using namespace detail;
  G* g = currentG();
  if (g == nullptr) return;
  // So that little of the last job is left in the lap, to be mistaken for lost time.
  if (toNanos(now) - g->m->stopwatch.last() > g->sched->settings.slices.longRun()) [[unlikely]] {
    const Section section(MayMove::kNo);
    if (section.g() != nullptr) chargeNow(*g->m, *g);
  }
  g->account.reset(toNanos(now));
}
