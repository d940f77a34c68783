// Ending a program that is stuck, with a dump that says why: on a deadlock, and on SIGQUIT.
// Go counterpart: checkdead.
#pragma once

#include <optional>

#include "core/sched.h"
#include "os/signal.h"

namespace gort::detail {

/// Takes SIGQUIT while it lives, unless the program handles or ignores it.
class QuitSignal {
 public:
  QuitSignal() noexcept;

 private:
  std::optional<SignalHandler> handler_;
};

/// Whether every G is parked, with no timer or socket to wake one.
bool onlyAThreadCouldWake(Sched& sched) noexcept;

/// From the housekeeper. These do not return if they find their cause.
void dieIfQuitting(Sched& sched) noexcept;
/// `helperThreads` are the runtime's own, besides its Ms.
void dieIfDeadlocked(Sched& sched, int helperThreads) noexcept;

}  // namespace gort::detail
