#include "core/events.h"

#include <utility>

namespace gort::detail {
namespace {

constinit Lock sharedRingLock;

// The caller owns the P `event.proc`, unless that is -1.
void record(const TraceEvent& event) noexcept {
  const auto ring = [](std::size_t index) {
    return traceRings.all[index].load(std::memory_order_acquire);
  };
  if (TraceRings::Ring* ofP = event.proc >= 0 ? ring(event.proc + 1) : nullptr)
    return ofP->push(event);
  const Locked held(sharedRingLock);
  if (TraceRings::Ring* shared = ring(TraceRings::kShared)) shared->push(event);
}

Clock::time_point timePointOf(Nanos time) noexcept {
  return Clock::time_point(std::chrono::nanoseconds(time));
}

Phase phaseOfPark(const G& g) noexcept {
  constexpr Phase kByReason[] = {Phase::kSleep,     Phase::kSocketRead, Phase::kSocketWrite,
                                 Phase::kMutex,     Phase::kMutex,      Phase::kCond,
                                 Phase::kSemaphore, Phase::kWaitGroup,  Phase::kChanSend,
                                 Phase::kChanRecv,  Phase::kSelect};
  static_assert(std::size(kByReason) == static_cast<std::size_t>(WaitReason::kSelect) + 1);
  const bool renamed = g.usage.parkedOn != Phase::kRunning && !isLockWait(g.reason);
  return renamed ? g.usage.parkedOn : kByReason[static_cast<std::size_t>(g.reason.get())];
}

Phase phaseAfter(Step step, const G& g) noexcept {
  switch (step) {
    case Step::kYield:
      return Phase::kQueued;
    case Step::kPark:
      return phaseOfPark(g);
    case Step::kSwitch:
    case Step::kHold:
      return Phase::kPreempted;
    case Step::kBlock:
      return g.m->locks.waiting ? Phase::kThreadLock : Phase::kBlocked;
    default:
      return Phase::kRunning;
  }
}

void enterPhase(const G& g, Phase phase, Nanos now) noexcept {
  g.usage.forEachSheet([=](Timesheet& sheet) { sheet.enter(phase, now); });
}

std::uint64_t detailOf(Step step, const G& g, const P& p) noexcept {
  if (step == Step::kPark) return static_cast<std::uint64_t>(g.reason.get());
  return step == Step::kRun || step == Step::kLevel ? p.turn.choice().level : 0;
}

void observeAt(Nanos now, Step step, G& g, const P& p) noexcept {
  // sysmon does not own the G that it takes the P from. That enters it itself, in chargeLost().
  if (step != Step::kHandoff && g.usage.sheets != nullptr) enterPhase(g, phaseAfter(step, g), now);
  if (!isTracing()) return;
  record({.time = timePointOf(now),
          .goroutine = g.origin.id,
          .other = detailOf(step, g, p),
          .thread = g.m->id,
          .proc = static_cast<std::int16_t>(p.id),
          .label = g.label,
          .kind = step});
}

}  // namespace

void observeSlowly(Step step, G& g, const P& p) noexcept { observeAt(nanotime(), step, g, p); }

void observeRunSlowly(G& g, P& p) noexcept {
  // In a trace it must follow the last G's event, which had a reading of its own.
  const Nanos now = std::max(isTracing() ? nanotime() : g.m->stopwatch.recent(), g.usage.wokenAt);
  if (g.usage.wokenAt != 0) {
    g.usage.wakeUp.ranAt = now;
    p.counters.delays.add(now - std::exchange(g.usage.wokenAt, 0), g.usage.wakeWeight);
  }
  observeAt(now, Step::kRun, g, p);
}

void observeWake(G& g, Cause cause, const P* p, Nanos now, const G* waker) noexcept {
  g.usage.wokenAt = now;
  g.usage.wakeWeight = 1;
  enterPhase(g, Phase::kQueued, now);
  if (!isTracing()) return;
  record({.time = timePointOf(now),
          .goroutine = g.origin.id,
          .other = waker != nullptr ? waker->origin.id.get() : 0,
          .proc = static_cast<std::int16_t>(p != nullptr ? p->id : -1),
          .label = g.label,
          .kind = Step::kWake,
          .cause = cause});
}

void observeSteal(const P& thief, const P& victim) noexcept {
  if (!isTracing()) return;
  record({.time = Clock::now(),
          .other = static_cast<std::uint64_t>(victim.id),
          .thread = thief.m->id,
          .proc = static_cast<std::int16_t>(thief.id),
          .kind = Step::kSteal});
}

}  // namespace gort::detail
