// The scheduler's side of the poller.
#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// Polls the scheduler's poller, which must be set. The Gs are runnable, and not yet queued.
inline GList poll(Sched& sched, Nanos until, const P* p = nullptr) noexcept {
  return wakeAll(sched, sched.poller.load(std::memory_order_acquire)->poll(until),
                 TraceEvent::Cause::kNetpoll, p);
}

/// Whether sockets are in use and no M is waiting for them.
inline bool pollerIsUnattended(const Sched& sched) noexcept {
  return sched.poller.load(std::memory_order_relaxed) != nullptr &&
         sched.pollUntil.load(std::memory_order_relaxed) == 0;
}

}  // namespace gort::detail
