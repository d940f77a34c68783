// The goroutine in which streams are served: see link.h.
#pragma once

#include "h2/link.h"

namespace gort::http::detail::h2 {

/// One stream's hold on its connection.
class Turn {
 public:
  Turn(Link& connection, Stream& served) noexcept : link(connection), stream(served) {}

  std::unique_lock<Mutex> hold() const { return std::unique_lock(link.session.lock); }

  /// With the lock, before the handler may wait or compute.
  void stepAside() noexcept {
    if (std::exchange(aside_, true)) return;
    --link.freeRunners;
    link.run();
    link.flush();
  }
  /// If not, the runner will flush soon.
  bool isAside() const noexcept { return aside_; }

  Link& link;
  Stream& stream;

 private:
  bool aside_ = false;
};

/// The caller counts in Link::freeRunners. Waits.
void runStreams(Link& link) noexcept;

}  // namespace gort::http::detail::h2
