// A job's turn on a P: how long it may last, and where the job waits once it is stopped.
#pragma once

#include "policy/modes.h"
#include "policy/shares.h"

namespace gort::detail {

struct Turn {
  Choice choice;
  Nanos service = 0;  ///< The job's when it began, kept within the level.
  Nanos guard = 0;    ///< Nothing stops it sooner.
  Nanos left = 0;     ///< How long it keeps its place in its level.
  Nanos length = 0;   ///< How long it may run while its equals wait.
  Nanos credit = 0;   ///< What it may run up before later levels must be paid.
  /// The best that its job has now. While that keeps it in this level, it cannot sink.
  Level loan = kLastLevel;

  /// How long after its beginning it must end, if `waiting` wait. A job that sinks to a later level
  /// runs on for as long as it is still ahead of them all.
  constexpr Nanos allowed(Levels waiting, const Slices& slices) const noexcept {
    const Level first = firstOf(waiting);
    if (first < choice.rank) return guard;
    Nanos time = length;
    if (!choice.isOwed()) {
      if (waiting == 0) return kNever;
      if (first > choice.level) {
        time = loan <= choice.level ? kNever : slices.startOf(first) - service;
      }
      if ((waiting & after(choice.level)) != 0) {
        time = std::min(time, credit * Shares::lead(choice.level, waiting));
      }
    }
    return std::max(time, std::min(left, slices.first));
  }

  /// Of the Ps that a waiting job could stop, it stops the one for which this is greatest.
  constexpr Nanos seniority(Nanos ran, const Slices& slices) const noexcept {
    return choice.isOwed() ? slices.startOf(choice.rank) : service + ran;
  }
};

/// A job that was not preempted will likely wait again soon, which is cheaper than stopping it. So
/// it gets a first slice whatever its level.
constexpr Turn planTurn(Job& job, Choice choice, const Shares& shares,
                        const Modes& modes) noexcept {
  const Slices slices = modes.turns();
  const Level level = choice.level;
  // A job that is ahead of its own level has borrowed that place, and may give it back any time.
  const bool brief = level == 0 || level < job.level;
  const Nanos whole = brief ? slices.first : slices.turnIn(level);
  Turn turn{.choice = choice,
            .service = level == job.level ? job.service : slices.startOf(level),
            .guard = job.preempted ? 0 : slices.first,
            .left = job.turnLeft != 0 ? std::min(job.turnLeft, whole) : whole,
            // Debts outlive a change of mode, and are kept in the slices of kDemand.
            .credit = shares.credit(level, modes.slices)};
  turn.length = turn.left;
  if (level != 0 && level != kLastLevel) {
    turn.length = std::min(turn.length, slices.startOf(level + 1) - turn.service);
  }
  if (choice.isOwed()) turn.length = std::min(turn.length, Shares::payment(choice.rank, slices));
  job.turnLeft = 0;
  job.preempted = false;
  return turn;
}

/// The job has been stopped after `ran`, and charged, and is to wait in `level`. Returns true if it
/// keeps the front, with the rest of its turn.
constexpr bool keepRestOfTurn(Job& job, const Turn& turn, Nanos ran, Level level,
                              const Slices& slices) noexcept {
  const Nanos left = turn.left - ran;
  job.turnLeft = level == turn.choice.level && left >= slices.shortest() ? left : 0;
  job.preempted = true;
  return job.turnLeft != 0;
}

/// The jobs that wait for any P, so that each stops one P and no more.
class Backlog {
 public:
  constexpr void add(Level level, std::size_t jobs) noexcept {
    jobs_[level] += jobs;
    if (jobs_[level] != 0) levels_ |= bit(level);
  }
  constexpr Levels levels() const noexcept { return levels_; }

  /// A P has been asked to stop. It takes the first of these, unless one of `own` comes before.
  constexpr void claim(Levels own) noexcept {
    const Level first = firstOf(levels_);
    if (first < firstOf(own) && --jobs_[first] == 0) levels_ &= ~bit(first);
  }

 private:
  std::array<std::size_t, kLevels> jobs_{};
  Levels levels_ = 0;
};

}  // namespace gort::detail
