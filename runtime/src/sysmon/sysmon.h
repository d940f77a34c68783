// sysmon watches the Ms that have a P. It takes the P from an M that is blocked, asks for
// preemption, and stands in at the poller and the timers while no M will. crew.h runs it.
#pragma once

#include <memory>

#include "sched/sched.h"

namespace gort::detail {

/// Like the scheduler, it takes no libc lock. One thread at a time may use it.
class Sysmon {
 public:
  static std::unique_ptr<Sysmon> make(Sched& sched);
  virtual ~Sysmon() = default;

  /// Looks at every P, acts, and sets the alarm for the next look. Returns true if that look must
  /// also come as soon as the poller is ready.
  virtual bool look(bool pollerReady) noexcept = 0;
};

}  // namespace gort::detail
