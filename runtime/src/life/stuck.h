// Ending a program that is stuck, with a dump that says why: on a deadlock, and on SIGQUIT.
// Go counterpart: checkdead.
#pragma once

#include <optional>

#include "base/signal_handler.h"
#include "sched/sched.h"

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

/// From the steward. These do not return if they find what they look for.
void dieIfQuitting(Sched& sched) noexcept;
void dieIfDeadlocked(Sched& sched) noexcept;

}  // namespace gort::detail
