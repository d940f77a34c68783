// The one rule: the job that has had the least CPU runs first.
//
// A job's level is the number of times that its service has doubled from the first slice. An
// earlier level interrupts a later one, and within a level it is first come, first served.
// Not chosen: sharing evenly among equals, which makes them all finish last.
//
// Nothing in this folder has a thread, a clock or an atomic. The scheduler and the simulator in
// tests/policy both call it.
#pragma once

#include <gort/internal/nanos.h>
#include <gort/run.h>

#include <algorithm>
#include <bit>

namespace gort::detail {

using Level = int;
inline constexpr Level kLastLevel = kLevels - 1;

/// A set of levels, one bit each.
using Levels = unsigned;
constexpr Levels bit(Level level) noexcept { return 1U << level; }
constexpr Levels before(Level level) noexcept { return bit(level) - 1; }
constexpr Levels after(Level level) noexcept { return before(kLevels) & ~before(level + 1); }
/// kLevels if the set is empty.
constexpr Level firstOf(Levels levels) noexcept { return std::countr_zero(levels | bit(kLevels)); }

/// Options::firstSlice and Options::timeSlice, and the times that follow from them.
struct Slices {
  Nanos first = 0;
  Nanos full = 0;

  constexpr Level levelOf(Nanos service) const noexcept {
    if (service < first) return 0;
    if (service >= startOf(kLastLevel)) return kLastLevel;
    return static_cast<Level>(std::bit_width(static_cast<std::uint64_t>(service / first)));
  }
  /// The least service in a level.
  constexpr Nanos startOf(Level level) const noexcept {
    return level == 0 ? 0 : first << (level - 1);
  }

  /// How long a job of a later level runs while its equals wait: all that the level spans, unless a
  /// short time slice has been asked for. The last level has no end, so there they take turns.
  constexpr Nanos turnIn(Level level) const noexcept {
    return level == kLastLevel ? full : std::min(startOf(level), 16 * full);
  }
  /// How long the parts of one job run in turn.
  constexpr Nanos amongSiblings() const noexcept { return std::min(full, 50 * first); }
  /// A run any shorter is not worth the preemption that ends it.
  constexpr Nanos shortest() const noexcept { return first / 2; }
  /// A G that has just been woken is expected to wait again within this time,
  constexpr Nanos quickRun() const noexcept { return first; }
  /// and has clearly failed to by this.
  constexpr Nanos longRun() const noexcept { return 2 * first; }
  /// A P that has work polls no more often.
  constexpr Nanos pollPeriod() const noexcept { return first / 4; }
  /// How soon sysmon checks a P on which something has changed.
  constexpr Nanos checkDelay(bool relaxed) const noexcept { return relaxed ? 5 * first : first; }
  /// How often it checks for a G that waits for the lock of a held one.
  constexpr Nanos convoyPeriod() const noexcept { return 10 * first; }
};

/// What is known of the work that a goroutine is doing.
struct Job {
  Nanos service = 0;   ///< CPU time, less what waiting has forgiven.
  Nanos turnLeft = 0;  ///< Of a turn that was interrupted; else 0.
  Level level = 0;
  bool preempted = false;  ///< It was computing when it last left a P.

  /// Service stops growing in the last level, so that a bounded wait forgives all of it.
  constexpr void charge(Nanos cpu, const Slices& slices) noexcept {
    setService(std::min(service + cpu, slices.startOf(kLevels)), slices);
  }

  /// For time spent parked or blocked. `floor` is the service of the job that ended the wait, or 0
  /// if none did: jobs that only wait for each other forgive each other nothing.
  constexpr void forgive(Nanos waited, Nanos floor, const Slices& slices) noexcept {
    setService(std::max(service - waited, std::min(service, floor)), slices);
  }

  constexpr void setService(Nanos time, const Slices& slices) noexcept {
    service = time;
    level = slices.levelOf(time);
  }
};

}  // namespace gort::detail
