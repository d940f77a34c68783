// When sysmon next checks the Ps. The Ps set it as well as sysmon, through a timerfd.
//
// Invariant [alarm-or-see]: sysmon declares itself dozing and then samples the Ps; an M enters the
// runtime and then reads that flag, each across a full barrier. sysmon stays dozing only if every P
// was idle or outside the runtime, so any later change on a P sets the alarm.
// Not chosen: a fixed tick. On a shared core a check costs 20 µs, a tenth of the 200 µs that it
// must be good for; moving the timer away costs 4, so a sole P that is making progress does that.
#pragma once

#include "base/atomics.h"
#include "os/futex.h"
#include "os/timer_fd.h"

namespace gort::detail {

class Alarm {
 public:
  /// Setting it does nothing afterwards.
  void close() noexcept;

  // Something has changed, and sysmon will work out what that needs.

  /// From an M that has a P and is in the runtime: a G is queued there, or a timer is set.
  void noteChange() noexcept {
    if (isDozing()) set(nanotime() + delay_, false);
  }
  /// From any thread that has made work which no M may come to.
  void noteOutsideWork() noexcept;
  void ringNow() noexcept;

  // For sched/turn.cc, which knows when a turn needs sysmon.

  /// How soon sysmon checks after a change.
  Nanos delay() const noexcept { return delay_; }
  /// sysmon must check within `time`, give or take a third. A sole P whose turn is young may put
  /// off a check that is about to come.
  void keepWithin(Nanos now, Nanos time, bool mayPostpone) noexcept {
    const bool dozing = isDozing();
    const Nanos left = at_ - now;
    if (dozing || left > time + time / 3) {
      set(now + time, false);
    } else if (left < std::max(kMargin, time / 4) && mayPostpone && soleP_ && at_ < latest_) {
      set(now + time, true);
    }
  }
  /// sysmon must check by `checkAt`, and be watching the poller by `watchAt`, but need not before.
  void setFor(Nanos now, Nanos checkAt, Nanos watchAt) noexcept;
  /// Whether sysmon is sure to wake for any socket, for any change, and by `time` at the latest.
  bool isWatchingUntil(Nanos time) noexcept;
  /// A sole P is about to idle for longer than the alarm has left.
  void rest() noexcept;

  // From sysmon.

  struct Plan {
    Nanos at = kNever;      ///< The next check.
    Nanos latest = kNever;  ///< For a duty that a P cannot know of. It may not put that off.
    Nanos delay = 0;        ///< How soon to check after a change.
    Nanos patience = 0;     ///< How long a sole P may go on putting a check off.
    bool ticking = false;   ///< `at` is within the delay, and the Ps need not set the alarm.
    bool watching = false;  ///< It will wake when the poller is ready.
    bool soleP = false;
  };

  Nanos due() const noexcept { return at_; }
  TimerFd::Ready wait(int poller) const noexcept { return timer_.wait(poller); }
  void beginCheck() noexcept;
  void endCheck(const Plan& plan, Nanos now) noexcept;

 private:
  // A P that dispatches at least this often keeps sysmon asleep.
  static constexpr Nanos kMargin = 50 * kMicro;

  // The kernel makes a thread that has just run wait, until the next tick, for others to catch up.
  static constexpr Nanos kRest = 60 * kMicro;

  // [alarm-or-see] The M has entered the runtime or taken its P, by an atomic operation.
  bool isDozing() const noexcept { return fenceAfterAtomic(), dozing_; }

  void set(Nanos at, bool mayPostpone) noexcept;
  void arm(Nanos at) noexcept GORT_REQUIRES(lock_);

  // All change under the lock.
  Relaxed<bool> dozing_{false};
  Relaxed<bool> soleP_{false};
  Relaxed<Nanos> at_{0};
  Relaxed<Nanos> latest_{0};
  Relaxed<Nanos> delay_{kMilli};
  Lock lock_;
  Nanos patience_ GORT_GUARDED_BY(lock_) = 0;
  bool watching_ GORT_GUARDED_BY(lock_) = false;
  Nanos restedAt_ GORT_GUARDED_BY(lock_) = 0;
  Nanos armedFor_ GORT_GUARDED_BY(lock_) = kNever;
  TimerFd timer_;
};

}  // namespace gort::detail
