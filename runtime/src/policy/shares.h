// What one P owes to the levels that it passes over. This is the whole defence against starvation.
//
// Invariant: while a level runs and later ones wait, they are owed at least a quarter of its time,
// in equal parts. So they get a fifth of the P between them, and each at least one part in 55. The
// exception is a level past the time slice: job for job, it owes no more than it gets itself. Or
// the first few of a crowd of hogs to sink would have the later levels' shares to themselves.
// A level that is busy only in bursts leaves them that much anyway, so it puts off paying.
// Not chosen: a debt from each level to the next. Shares would shrink fivefold with every level.
#pragma once

#include <array>

#include "policy/levels.h"

namespace gort::detail {

/// A level to serve, and the level whose priority it has meanwhile.
struct alignas(2 * sizeof(Level)) Choice {
  Level level = kLevels;  ///< kLevels: nothing may run.
  Level rank = kLevels;   ///< Before `level` if that is being paid what it is owed.

  constexpr bool isOwed() const noexcept { return rank < level; }
};

class Shares {
 public:
  /// How long a payment holds up a job of level `rank`: worth two preemptions, yet little beside
  /// what that job has had. What goes beyond the debt is paid ahead.
  static constexpr Nanos payment(Level rank, const Slices& slices) noexcept {
    const Nanos had = slices.startOf(rank);
    return std::max(std::clamp(had / 2, due(slices), overdue(slices)), had / 8);
  }

  /// `ran` has had the P for `time`, while `waiting` waited, `jobsIn(level)` of them in each.
  constexpr void charge(Choice ran, Nanos time, Levels waiting, auto jobsIn,
                        const Slices& slices) noexcept {
    if (!ran.isOwed()) noteUse(ran.level, time, slices);
    const Levels passedOver = ran.isOwed() ? 0 : waiting & after(ran.level);
    Levels left = creditors_ | passedOver;
    if (left == 0) return;
    // A job that could not be stopped in time must not bring a long pause on those after it.
    const Nanos most = 2 * overdue(slices) - owedTo(creditors_ & passedOver);
    const Nanos debt = std::max<Nanos>(std::min(time / lead(ran.level, waiting), most), 0);
    const Nanos part = debt / std::max(std::popcount(passedOver), 1);
    const bool jobForJob = passedOver != 0 && slices.startOf(ran.level) >= slices.full;
    const Nanos each = jobForJob ? time / (jobsIn(ran.level) + 1) : 0;
    for (creditors_ = 0; left != 0; left &= left - 1) {
      const Level level = firstOf(left);
      Nanos& owed = owed_[level];
      if (level == ran.level) {
        owed = std::max(owed - time, ran.isOwed() ? -payment(ran.rank, slices) : 0);
      } else if ((passedOver & bit(level)) != 0) {
        owed += jobForJob ? std::min(part, each * std::max<Nanos>(jobsIn(level), 1)) : part;
      } else if ((waiting & bit(level)) == 0) {
        owed = 0;
      }
      if (owed != 0) creditors_ |= bit(level);
    }
  }

  /// The P has had nothing to run for `time`.
  constexpr void rest(Nanos time, const Slices& slices) noexcept { noteUse(kLevels, time, slices); }

  /// The first level that waits, unless a payment is due to those after it: then the one that is
  /// owed most. `paused` levels run only on what they are owed.
  constexpr Choice choose(Levels waiting, Levels paused, const Slices& slices) const noexcept {
    const Level first = firstOf(waiting & ~paused);
    const Levels later = creditors_ & (first == kLevels ? waiting : waiting & after(first));
    if (later == 0 || owedTo(later) < due(slices) || burstLeft(first, slices) > 0) {
      return {first, first};
    }
    Level most = firstOf(later);
    for (Levels left = later; left != 0; left &= left - 1) {
      if (owed_[firstOf(left)] > owed_[most]) most = firstOf(left);
    }
    return {most, std::min(first, most - 1)};
  }

  /// How much more those after `level` may be owed before its job is stopped to pay them.
  constexpr Nanos credit(Level level, const Slices& slices) const noexcept {
    return std::max({overdue(slices) - owedTo(creditors_ & after(level)),
                     burstLeft(level, slices) / kLead, Nanos{0}});
  }

  /// How much a level gets for each part that it owes. A long job that has its level to itself only
  /// splits the P with longer ones, or a stream of such would hold up one that is nearly done for
  /// far longer than threads do.
  static constexpr Nanos lead(Level level, Levels waiting) noexcept {
    return level < kFirstLongLevel || (waiting & bit(level)) != 0 ? kLead : 1;
  }

 private:
  static constexpr Level kFirstLongLevel = 9;
  static constexpr Nanos kLead = 4;

  // A debt that is due is paid when the P next changes jobs. Only an overdue one stops a job.
  static constexpr Nanos due(const Slices& slices) noexcept { return slices.first * 5 / 2; }
  static constexpr Nanos overdue(const Slices& slices) noexcept { return 2 * due(slices); }

  static constexpr Nanos burst(const Slices& slices) noexcept { return 50 * slices.first; }

  // How much longer that level may go on without paying.
  constexpr Nanos burstLeft(Level level, const Slices& slices) const noexcept {
    return level < kFirstLongLevel ? burst(slices) - excess_[level] : 0;
  }

  constexpr void noteUse(Level ran, Nanos time, const Slices& slices) noexcept {
    const Nanos most = 2 * burst(slices);        // or the least pause would end the paying
    if (ran == 0 && excess_[0] == most) return;  // so are the rest
    for (Level level = 0; level < kFirstLongLevel; ++level) {
      const Nanos change = level >= ran ? time : -kLead * time;
      excess_[level] = std::clamp<Nanos>(excess_[level] + change, 0, most);
    }
  }

  constexpr Nanos owedTo(Levels levels) const noexcept {
    Nanos sum = 0;
    for (; levels != 0; levels &= levels - 1) sum += owed_[firstOf(levels)];
    return sum;
  }

  std::array<Nanos, kLevels> owed_{};  // below 0: paid ahead
  Levels creditors_ = 0;               // those that are not at 0
  // What each level and those before it have lately had, beyond kLead times what they have left.
  std::array<Nanos, kFirstLongLevel> excess_{};
};

}  // namespace gort::detail
