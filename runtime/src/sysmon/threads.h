// The threads that run sysmon. They sleep on its alarm, and on the poller while a hog runs.
//
// On a hog's core, Linux runs a woken thread at once only if it is owed time, and a thread that has
// just worked is not: it may wait for the next tick. So beside hogs, two backups wait for the same
// events. Whichever runs first makes the check, and the wait earns the others the next one.
//
// Invariant: the thread that checked last sleeps on all that the check asked for. The rest may
// sleep on more or less than that, which costs a needless wake-up or a backup's help, but loses
// nothing. Not chosen: a real-time policy, which needs privilege; nicer Ms, which other programs
// would crowd.
#pragma once

#include "sysmon/sysmon.h"

namespace gort::detail {

class SysmonThreads {
 public:
  explicit SysmonThreads(Sched& sched) : sched_(sched), sysmon_(std::make_unique<Sysmon>(sched)) {}

  /// Returns pthread_create's error for the first thread. It can do without the backups.
  int start() noexcept;
  int count() const noexcept { return count_; }
  /// Joins whatever start() started.
  void stop() noexcept;

 private:
  static constexpr int kBackups = 2;

  struct Member {
    SysmonThreads* all = nullptr;
    Thread thread;
    Note call;
  };

  void serve(Member& self) noexcept;
  void check(bool pollerReady) noexcept GORT_REQUIRES(lock_);

  Sched& sched_;
  std::array<Member, 1 + kBackups> members_;
  int count_ = 0;

  Lock lock_;  // taken before any other
  const std::unique_ptr<Sysmon> sysmon_ GORT_GUARDED_BY(lock_);
  bool watching_ GORT_GUARDED_BY(lock_) = false;
  bool backupsRest_ GORT_GUARDED_BY(lock_) = false;
  bool quit_ GORT_GUARDED_BY(lock_) = false;
  Nanos watchedAt_ GORT_GUARDED_BY(lock_) = 0;
};

}  // namespace gort::detail
