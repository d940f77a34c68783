// The housekeeper: the thread that called run(). It does the runtime's chores that may need a libc
// lock or take long: making and joining threads, trimming stacks, following the CPU quota.
//
// Invariant: no M and not sysmon ever waits for it, so a held G that owns its lock only delays it.
#pragma once

#include "core/sched.h"

namespace gort::detail {

class Housekeeper {
 public:
  explicit Housekeeper(Sched& sched) noexcept : sched_(sched) {}

  /// Takes the number of Ps, unless the user has chosen it, and the quota from the machine.
  void followMachine(Nanos giveUpAt);

  /// Starts Ms until there are enough spare ones. Returns the error that stopped it, or 0.
  int startMs() noexcept;

  /// Serves until run()'s function has returned and the rest have parked, or had their grace.
  void serve(int sysmonThreads) noexcept;

  /// Ends every M whose G is not in the middle of its own code. sysmon must have ended.
  void dismissMs() noexcept;

 private:
  M* makeM() noexcept;
  int startOneM() noexcept;
  void warnOfThreads(int error, Nanos now) noexcept;
  void relieveStarvation(Nanos now) noexcept;
  void joinGoneMs(Nanos until) noexcept;
  bool drained(Nanos now) noexcept;
  void collectCachedStacks() noexcept;
  void tidy(Nanos now) noexcept;
  Nanos tidyPeriod() const noexcept;
  void takeEveryP() noexcept;

  Sched& sched_;
  List<M> freeMs_;
  List<M> unjoined_;           // a thread_local's destructor may want a lock whose owner waits
  bool threadsEnded_ = false;  // since the last tidy()
  int nextMId_ = 0;
  int helperThreads_ = 0;  // ours, and no Ms
  Nanos tidyAt_ = 0;
  Nanos quotaAt_ = 0;
  Nanos deadlockAt_ = kNever;
  Nanos retryAt_ = 0;
  Nanos reliefAt_ = kNever;
  Nanos quietUntil_ = 0;
  Nanos drainUntil_ = kNever;
  std::uint64_t dispatches_ = 0;
  std::uint64_t otherDispatches_ = 0;  // than of Gs that had kept their Ms
};

}  // namespace gort::detail
