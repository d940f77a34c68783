// The threads that run sysmon. They sleep on its alarm, and on the poller while a hog runs.
//
// On a hog's core, Linux runs a woken thread at once only if it is owed time, and a thread that has
// just worked is not: it may wait for the next tick. So beside hogs, deputies wait for the same
// events. Whichever runs first does the look, and the wait earns the others the next turn.
//
// Invariant: the thread that looked last sleeps on all that the look asked for. The rest may sleep
// on more or less than that, which costs a needless wake-up or a deputy's help, but loses nothing.
// Not chosen: a real-time policy, which needs privilege; nicer Ms, which other programs would
// crowd.
#pragma once

#include "sysmon/sysmon.h"

namespace gort::detail {

class SysmonCrew {
 public:
  explicit SysmonCrew(Sched& sched) : sched_(sched), sysmon_(Sysmon::make(sched)) {}
  SysmonCrew(const SysmonCrew&) = delete;
  SysmonCrew& operator=(const SysmonCrew&) = delete;

  /// Returns pthread_create's error for the first thread. It can do without the deputies.
  int start() noexcept;
  /// Joins whatever start() started.
  void stop() noexcept;

 private:
  static constexpr int kDeputies = 2;

  struct Member {
    SysmonCrew* crew = nullptr;
    pthread_t thread{};
    bool offDuty = false;  // under turn_
    Note call;
  };

  static void* threadMain(void* member) noexcept;
  void serve(Member& self) noexcept;
  void look(bool pollerReady) noexcept;

  Sched& sched_;
  std::array<Member, 1 + kDeputies> members_;

  Lock turn_;  // over all below; taken before any other lock
  const std::unique_ptr<Sysmon> sysmon_;
  bool watching_ = false;
  bool quit_ = false;
  Nanos watchedAt_ = 0;
};

}  // namespace gort::detail
