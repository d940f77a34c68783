// sysmon watches the Ms that have a P. It takes the P from an M that is blocked, asks for
// preemption, and stands in at the poller and the timers while no M will. Each check samples the
// Ps, asks policy/judge.h, and acts. core/alarm.h says when it checks, and threads.h runs it. Go
// counterpart: sysmon, retake, preemptone.
#pragma once

#include "policy/traffic.h"
#include "sysmon/lost_watch.h"

namespace gort::detail {

/// Like the scheduler, it takes no libc lock. One thread at a time may use it.
class Sysmon {
 public:
  explicit Sysmon(Sched& sched) noexcept : sched_(sched) {}

  /// Sets the alarm for the next check too. Returns true if that must also come as soon as the
  /// poller is ready.
  bool check(bool pollerReady) noexcept;

 private:
  struct Seen {
    M* m = nullptr;  // null: idle
    Ownership::Seen ownership{};
    std::uint64_t tick = 0;
    Nanos tickSince = 0;
    PSample sample;
  };

  void sample(const P& p, Seen& seen) const noexcept;
  void discountWaitForCore(const P& p, Seen& seen) noexcept;
  void sampleEveryP() noexcept;
  void pollIfNeeded(bool mayBeReady) noexcept;
  void fireOrphanTimers() noexcept;
  void queueReady(GList woken) noexcept;
  bool wakeIdleP() noexcept;
  void judgeEveryP() noexcept;
  bool act(P& p, const Seen& seen, const Verdict& verdict) noexcept;
  void closeIdleProbe() noexcept;

  void checkBy(Nanos at) noexcept { plan_.at = std::min(plan_.at, at); }
  void insistOn(Nanos at) noexcept { plan_.latest = std::min(plan_.latest, at); }

  Sched& sched_;
  ThreadProbe probe_;
  Nanos probeOpenUntil_ = 0;
  LostWatch lost_{sched_, probe_};
  Traffic traffic_;

  // Of the current check.
  Nanos now_ = 0;
  Modes modes_;
  Alarm::Plan plan_;
  bool stranded_ = false;  // see Sched::ownersAreStranded()
  bool anyStalled_ = false;
  bool anyOverran_ = false;
  bool anyRanLong_ = false;  // and not for lack of a core
  std::array<Seen, kMaxProcs> seen_;
  std::size_t busy_ = 0;
  std::array<P*, kMaxProcs> busyPs_{};
};

}  // namespace gort::detail
