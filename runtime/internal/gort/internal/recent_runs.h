// What the Ps have run lately. Unlike a Trace, it is always kept.
#pragma once

#include <gort/internal/nanos.h>
#include <gort/trace.h>

#include <functional>

namespace gort::detail {

/// One run of a goroutine on a P, or the short runs of one label within a millisecond.
struct Runs {
  Nanos from;
  Nanos to;
  Nanos busy;
  Nanos lost;               ///< The part of `busy` in which the thread was not on a CPU.
  std::uint64_t goroutine;  ///< Of the first.
  std::uint32_t count;
  std::int16_t proc;
  Label label;
};

/// Visits those that overlap that time, P after P and the latest first, those under way too.
/// Returns since when none is missing: `from`, unless that is seconds ago. Only in a goroutine.
Nanos forEachRecentRun(Nanos from, Nanos to, const std::function<void(const Runs&)>& visit);

/// Whether the cgroup's CPU quota has stopped the process since then, or paused its long jobs. It
/// may read a file, and may go by a second more. Only in a goroutine. Waits.
bool quotaHasBittenSince(Nanos time) noexcept;

}  // namespace gort::detail
