// When sysmon next looks at the Ps. The Ps set it as well as sysmon, through a timerfd.
//
// Invariant [alarm-or-see]: sysmon declares itself dozing and then samples the Ps; an M enters the
// runtime and then reads that flag, each across a full barrier. sysmon stays dozing only if every P
// was idle or outside the runtime, so any later change on a P sets the alarm.
// Not chosen: a fixed tick. On a shared core a look costs 20 µs, a tenth of the 200 µs that it must
// be good for; moving the timer away costs 4, so a sole P that is making progress does that.
#pragma once

#include <gort/internal/nanos.h>

#include "base/atomics.h"
#include "base/futex.h"

namespace gort::detail {

class Alarm {
 public:
  /// Throws: std::system_error.
  Alarm();
  ~Alarm() { close(); }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// Setting it does nothing afterwards.
  void close() noexcept;

  /// From any thread that has made work which no M may come to.
  void notify() noexcept;
  void ringNow() noexcept;

  // From an M that has a P and is in the runtime.

  /// Something has changed on this P: a G is queued, or a timer is set.
  void attend() noexcept {
    if (isDozing()) set(nanotime() + horizon_, false);
  }
  /// How soon sysmon looks after a change.
  Nanos horizon() const noexcept { return horizon_; }
  void shortSliceBegins(Nanos now) noexcept { keepWithin(now, horizon_, true); }
  /// sysmon must look by `lookAt`, and be watching the poller by `watchAt`.
  void longSliceBegins(Nanos now, Nanos lookAt, Nanos watchAt) noexcept;
  /// Whether sysmon is sure to wake for any socket, for any change, and by `time` at the latest.
  bool isWatchingUntil(Nanos time) noexcept;
  /// sysmon must look within `time`, give or take a third. A sole P whose slice is young may put
  /// off a look that is about to come.
  void keepWithin(Nanos now, Nanos time, bool mayPostpone) noexcept {
    const bool dozing = isDozing();
    const Nanos left = at_ - now;
    if (dozing || left > time + time / 3) {
      set(now + time, false);
    } else if (left < std::max(kMargin, time / 4) && mayPostpone && soleP_ && at_ < latest_) {
      set(now + time, true);
    }
  }

  /// A sole P will be busy until `time`, and needs no look before.
  void keepBeyond(Nanos time) noexcept {
    if (soleP_ && (isDozing() || (at_ < time && at_ < latest_))) set(time + kMargin, true);
  }
  /// A sole P is about to idle for longer than the alarm has left.
  void rest() noexcept;

  // From sysmon.

  struct Plan {
    Nanos at = kNever;      ///< The next look.
    Nanos latest = kNever;  ///< For a duty that a P cannot know of. It may not put that off.
    Nanos horizon = 0;      ///< How soon to look after a change.
    Nanos patience = 0;     ///< How long a sole P may go on putting a look off.
    bool ticking = false;   ///< `at` is within the horizon, and the Ps need not set the alarm.
    bool watching = false;  ///< It will wake when the poller is ready.
    bool soleP = false;
  };

  Nanos due() const noexcept { return at_; }
  int fd() const noexcept { return fd_; }
  void beginLook() noexcept;
  void endLook(const Plan& plan, Nanos now) noexcept;

 private:
  // A P that dispatches at least this often keeps sysmon asleep.
  static constexpr Nanos kMargin = 50 * kMicro;

  // The kernel makes a thread that has just run wait, until the next tick, for others to catch up.
  static constexpr Nanos kRest = 60 * kMicro;

  // [alarm-or-see] The M has entered the runtime or taken its P, by an atomic operation.
  bool isDozing() const noexcept { return fenceAfterAtomic(), dozing_; }

  void set(Nanos at, bool mayPostpone) noexcept;
  void arm(Nanos at) noexcept;

  // All change under the lock.
  Relaxed<bool> dozing_{false};
  Relaxed<bool> soleP_{false};
  Relaxed<Nanos> at_{0};
  Relaxed<Nanos> latest_{0};
  Relaxed<Nanos> horizon_{kMilli};
  Nanos patience_ = 0;
  bool watching_ = false;
  Nanos restedAt_ = 0;
  Nanos armedFor_ = kNever;
  Lock lock_;
  int fd_;
};

}  // namespace gort::detail
