// Times the runs of one M's goroutines. The M's own, unless a call says otherwise.
//
// A run is timed by the monotonic clock, which the scheduler mostly has to read anyway. Where it
// need not, and runs are too short to be worth it, one run in up to 61 is timed for them all. The
// thread's CPU clock costs a system call, so it only tells, now and then, what the thread has lost.
#pragma once

#include <gort/internal/clock.h>

#include <utility>

#include "base/atomics.h"
#include "os/thread.h"

namespace gort::detail {

class Stopwatch {
 public:
  /// For the M's next thread, whose CPU clock starts anew.
  void changeThread() noexcept { awake_ = cpuTime_ = sleeps_ = maySkip_ = 0; }

  /// When it was last read. Time before that has been accounted for.
  Nanos last() const noexcept { return last_; }

  /// The time, give or take the choice of the next G.
  Nanos recent() const noexcept { return skipped_ == 0 ? last_ : nanotime(); }

  /// What the M has done since was the scheduler's own work. Returns the time.
  Nanos restart() noexcept {
    const Nanos now = nanotime();
    awake_ += std::min(now - last_, kCostOfASleep);
    sleeps_ += now - last_ > kShortestSleep;
    skipped_ = 0;
    cpuBehind_ = now - cpuTime_ - awake_;
    return last_ = now;
  }

  /// Returns true if this run may be left to a later lap().
  bool skip() noexcept { return skipped_ < maySkip_ && (++skipped_, true); }
  void timeEachRun() noexcept { maySkip_ = 0; }

  struct Lap {
    Nanos began;
    int runs;  ///< Those that were skipped have had part of it.
  };
  /// It ends at last().
  Lap lap() noexcept {
    const Lap lap{std::exchange(last_, nanotime()), std::exchange(skipped_, 0) + 1};
    const bool quick = last_ - lap.began < lap.runs * kQuickRun;
    maySkip_ = quick ? std::min(2 * maySkip_ + 1, kMostSkipped) : 0;
    awake_ += last_ - lap.began;
    return lap;
  }

  /// What the thread's CPU clock should have gained since the last takeTimeLost(),
  Nanos awake() const noexcept { return awake_; }
  /// and by how much it has failed to.
  Nanos takeTimeLost() noexcept {
    const Nanos before = std::exchange(cpuTime_, threadCpuTime());
    cpuBehind_ = last_ - cpuTime_;
    return std::max<Nanos>(std::exchange(awake_, 0) - (cpuTime_ - before), 0);
  }
  /// The same, up to `now`, for any thread that has read that clock.
  Nanos timeLost(Nanos now, Nanos cpuTime) const noexcept {
    return std::max<Nanos>(now - cpuTime - cpuBehind_, 0);
  }

  /// Whether the thread has slept since the last call, other than in the scheduler.
  bool takeSlept() noexcept {
    const long explained = sleeps_;
    return (sleeps_ = ownSleeps()) > explained;
  }

 private:
  static constexpr Nanos kShortestSleep = 5 * kMicro;
  static constexpr Nanos kCostOfASleep = 10 * kMicro;
  static constexpr Nanos kQuickRun = kMicro;  // reading the clock would be a good part of it
  static constexpr int kMostSkipped = 60;     // one in a prime does not fall in step with the work

  int skipped_ = 0;
  int maySkip_ = 0;
  Nanos last_ = 0;
  Nanos awake_ = 0;
  Nanos cpuTime_ = 0;
  Relaxed<Nanos> cpuBehind_;  // the monotonic clock, while the thread loses nothing
  long sleeps_ = 0;           // at most, as far as the scheduler knows
};

}  // namespace gort::detail
