// What the scheduler calls at each step of a G's life. The steps feed traces, the G's timesheets
// and the histogram of scheduling delay. With none of them in use, a step costs one branch.
#pragma once

#include "core/event_ring.h"
#include "core/p.h"

namespace gort::detail {

using Step = TraceEvent::Kind;
using Cause = TraceEvent::Cause;

/// Reading the clock would be half the cost of a wake-up by a goroutine, so only one in so many is
/// timed, and counts for all. A prime, so that it does not fall in step with the work.
inline constexpr std::uint8_t kWakeUpsPerSample = 31;

/// Where events go while a Trace lives, which is all that the scheduler knows of it. They belong to
/// the process, so a Trace may begin before a run and outlive it.
/// Go counterpart: traceBuf.
struct TraceRings {
  /// 1.25 MiB, which a P that serves HTTP flat out fills in a tenth of a second.
  using Ring = EventRing<32'768>;
  static constexpr std::size_t kShared = 0;

  std::atomic<int> readers{0};
  /// Number n + 1 is P n's. Readers make them, since a writer may not allocate. None is ever freed.
  std::array<std::atomic<Ring*>, kMaxProcs + 1> all{};
};
inline constinit TraceRings traceRings;

inline bool isTracing() noexcept { return traceRings.readers.load(std::memory_order_relaxed) != 0; }

void observeSlowly(Step step, G& g, const P& p) noexcept;
void observeRunSlowly(G& g, P& p) noexcept;

inline bool isObserved(const G& g) noexcept { return isTracing() | (g.usage.sheets != nullptr); }

/// The caller owns both. For a step that gives up the G, call it first.
inline void observe(Step step, G& g, const P& p) noexcept {
  if (isObserved(g)) [[unlikely]] {
    observeSlowly(step, g, p);
  }
}

/// The caller owns only the P, which the G's thread has lost.
inline void observeHandoff(G& g, const P& p) noexcept {
  if (isTracing()) observeSlowly(Step::kHandoff, g, p);
}

/// `g` has just been given `p`, and knows its M.
inline void observeRun(G& g, P& p) noexcept {
  if (isObserved(g) | (g.usage.wokenAt != 0)) [[unlikely]] {
    observeRunSlowly(g, p);
  }
}

/// `g` is runnable, and not yet queued. `p` is the caller's, if it has one.
void observeWake(G& g, Cause cause, const P* p, Nanos now, const G* waker = nullptr) noexcept;

/// The same for a G that the one running on `p` has started or woken.
inline void observeReady(G& g, Cause cause, P& p, const G& waker) noexcept {
  const bool sampled = --p.untilSample == 0;
  if (sampled | isObserved(g)) [[unlikely]] {
    observeWake(g, cause, &p, nanotime(), &waker);
    g.usage.wakeWeight = sampled ? kWakeUpsPerSample : 0;
    if (sampled) p.untilSample = kWakeUpsPerSample;
  }
}

void observeSteal(const P& thief, const P& victim) noexcept;

}  // namespace gort::detail
