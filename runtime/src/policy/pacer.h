// Keeps long jobs from using up a cgroup's CPU quota, at which the kernel would stop every thread
// until its next period.
//
// Invariant: the later levels pause while the last whole period's use is near the quota, whatever
// the phase of the kernel's periods. The earlier a level, the more of the reserve it may use, and
// the first never pauses. Jobs too long to fit in one period are also spread evenly, or they would
// use each period's share in one burst and leave the middle levels nothing for the rest of it.
// No pause outlasts a period: plain threads, or a tiny quota, may leave nothing however long it is.
#pragma once

#include <array>

#include "policy/levels.h"

namespace gort::detail {

struct Quota {
  Nanos time = 0;  ///< CPU time in each period. 0: there is no limit.
  Nanos period = 0;

  bool operator==(const Quota&) const = default;
};

class Pacer {
 public:
  Pacer() = default;
  /// `used` is the process's CPU time so far, here and below.
  Pacer(Quota quota, Nanos now, Nanos used) noexcept : quota_(quota), now_(now), used_(used) {}

  const Quota& quota() const noexcept { return quota_; }

  /// How long each of `procs` Ps may compute before it asks again.
  Nanos step(int procs) const noexcept { return std::max(stepOfAll() / procs, kShortestStep); }

  struct Pause {
    Levels levels = 0;
    Nanos until = 0;
  };
  Pause decide(Nanos now, Nanos used, const Slices& slices) noexcept;

  /// About once a second: whether the kernel has stopped the cgroup since. Other processes in it,
  /// and quota that the kernel has set aside for other cores, show only in that.
  void learn(bool throttled) noexcept;

 private:
  static constexpr int kSlots = 50;
  static constexpr Nanos kShortestStep = 100 * kMicro;
  static constexpr double kLeastReserve = 0.06;
  static constexpr double kMostReserve = 0.6;

  Nanos stepOfAll() const noexcept { return quota_.time / 25; }
  Nanos slotLength() const noexcept { return quota_.period / kSlots; }
  Nanos limitOf(Level level) const noexcept;
  void record(Nanos now, Nanos used) noexcept;

  Quota quota_;
  double reserve_ = kLeastReserve;  // the part of the quota that the last level leaves
  Nanos now_ = 0;
  Nanos used_ = 0;
  Nanos pausedSince_ = kNever;
  Nanos freeUntil_ = 0;                // of use
  Nanos lead_ = 0;                     // how far use is ahead of an even pace
  std::array<Nanos, kSlots> slots_{};  // use in the last period, by time
};

}  // namespace gort::detail
