// Stopping the world, and changing the number of Ps while it stands.
//
// The world has stopped when every P is idle and none may be taken. Held and lost Gs count as
// stopped, and may own any libc lock, so the code that runs meanwhile must take none.
// Go counterpart: stopTheWorld, procresize.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// For plain threads; a goroutine makes itself one with blocking().
class [[nodiscard]] StoppedWorld {
 public:
  explicit StoppedWorld(Sched& sched, Nanos giveUpAt = kNever) noexcept;
  ~StoppedWorld();
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;

  /// Also stops the Gs that lost their Ps in their own code, unless they sleep in a system call.
  void stopLostGs() const noexcept;

  /// False if it gave up, or the run is over.
  explicit operator bool() const noexcept { return stopped_; }

 private:
  Sched& sched_;
  bool mine_ = false;
  bool stopped_ = false;
};

/// Returns the number of Ps before, or 0 if nothing was done. With a time to give up, it is
/// following the machine, and so also gives up if the user has chosen a number by then.
int resize(Sched& sched, int count, Nanos giveUpAt = kNever);

}  // namespace gort::detail
