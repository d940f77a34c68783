// What the scheduler asks of a netpoller. It knows nothing of epoll or sockets.
#pragma once

#include <gort/internal/clock.h>
#include <gort/internal/g_list.h>

namespace gort::detail {

class Poller {
 public:
  struct Ready {
    GList woken;
    bool more = false;  ///< It has left some for the next poll.
  };

  /// Returns the parked Gs whose I/O is ready, waiting until `until` for the first. One M at most
  /// waits here; others may pass 0 meanwhile, which does not wait. May return early and empty.
  virtual Ready poll(Nanos until) noexcept = 0;

  /// Ends the current waiting poll, or the next one. A poll(0) must not swallow it.
  virtual void interrupt() noexcept = 0;

  /// A descriptor that is readable while poll(0) has something to do, for sysmon to wait on.
  virtual int readinessFd() const noexcept = 0;

 protected:
  ~Poller() = default;
};

}  // namespace gort::detail
