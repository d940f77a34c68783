#include "trace/observe.h"

#include <utility>

namespace gort::detail {
namespace {

Clock::time_point timePointOf(Nanos time) noexcept {
  return Clock::time_point(std::chrono::nanoseconds(time));
}

constexpr Phase phaseAfter(Step step) noexcept {
  switch (step) {
    case Step::kWake:
    case Step::kYield:
      return Phase::kQueued;
    case Step::kPark:
      return Phase::kParked;
    case Step::kSwitch:
    case Step::kHold:
      return Phase::kPreempted;
    case Step::kBlock:
    case Step::kHandoff:
      return Phase::kBlocked;
    default:
      return Phase::kRunning;
  }
}

std::uint64_t detailOf(Step step, const G& g, const P& p) noexcept {
  if (step == Step::kPark) return static_cast<std::uint64_t>(g.reason.get());
  return step == Step::kRun || step == Step::kLevel ? p.slice.choice().level : 0;
}

void observeAt(Nanos now, Step step, G& g, const P& p) noexcept {
  if (g.meters != 0) g.phases.enter(phaseAfter(step), now);
  if (!isTracing()) return;
  record({.time = timePointOf(now),
          .goroutine = g.id,
          .other = detailOf(step, g, p),
          .thread = g.m->id,
          .proc = static_cast<std::int16_t>(p.id),
          .label = g.label,
          .kind = step});
}

}  // namespace

void observeSlowly(Step step, G& g, const P& p) noexcept { observeAt(nanotime(), step, g, p); }

void observeRunSlowly(G& g, P& p) noexcept {
  const Nanos now = nanotime();
  if (g.wokenAt != 0) {
    g.lastDelay = now - std::exchange(g.wokenAt, 0);
    p.delays.add(g.lastDelay, g.wakeWeight);
  }
  observeAt(now, Step::kRun, g, p);
}

void observeWake(G& g, Cause cause, const P* p, Nanos now, const G* waker) noexcept {
  g.wokenAt = now;
  g.wakeWeight = 1;
  if (g.meters != 0) g.phases.enter(Phase::kQueued, now);
  if (!isTracing()) return;
  record({.time = timePointOf(now),
          .goroutine = g.id,
          .other = waker != nullptr ? waker->id.get() : 0,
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

std::string_view gort::TraceEvent::reason() const noexcept {
  return kind == Kind::kPark ? nameOf(static_cast<detail::WaitReason>(other)) : "";
}
