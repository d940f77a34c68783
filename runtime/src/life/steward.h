// The steward: the thread that called run(). It does the runtime's chores that may need a libc
// lock or take long: making and joining threads, trimming stacks, following the CPU quota.
//
// Invariant: no M and not sysmon ever waits for it, so a held G that owns its lock only delays it.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

class Steward {
 public:
  explicit Steward(Sched& sched) noexcept : sched_(sched) {}
  ~Steward() { freeMs_.clear(); }

  /// Starts Ms until there are enough spare ones. Returns the error that stopped it, or 0.
  int startMs() noexcept;

  /// Serves until run()'s function has returned and the rest have parked, or had their grace.
  void serve() noexcept;

  /// Ends every M whose G is not in the middle of its own code. sysmon must have ended.
  void dismissMs() noexcept;

 private:
  M* makeM() noexcept;
  void joinGoneMs() noexcept;
  bool drained(Nanos now) noexcept;
  void tidy(Nanos now) noexcept;
  void followMachine(Nanos now) noexcept;
  void takeEveryP() noexcept;

  Sched& sched_;
  MList freeMs_;
  int nextMId_ = 0;
  Nanos tidyAt_ = 0;
  Nanos quotaAt_ = 0;
  Nanos deadlockAt_ = kNever;
  Nanos retryAt_ = 0;
  Nanos drainUntil_ = kNever;
  std::uint64_t dispatches_ = 0;
};

}  // namespace gort::detail
