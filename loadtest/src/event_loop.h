// Waits for sockets, a precise instant, or Ctrl-C.
//
// Not chosen: epoll's own timeout. The kernel adds slack to it and sets a hardware timer on every
// wait, which is slow on a virtual machine; a timerfd has no slack and is set once for each send.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <span>

#include "clock.h"
#include "fd.h"

namespace gort::load {

class EventLoop {
 public:
  /// From here on, SIGINT and SIGTERM only set interrupted().
  EventLoop();

  /// Level-triggered. Closing the descriptor ends the watch.
  void watch(int fd);
  void watchWrites(int fd, bool wanted);

  /// Returns the ready sockets, or none at `until`. An instant in the past only polls.
  std::span<const epoll_event> wait(Instant until);

  bool interrupted() const { return interrupted_; }

 private:
  void control(int operation, int fd, std::uint32_t events);
  void arm(Instant at);

  Fd epoll_;
  Fd timer_;
  Fd signals_;
  Instant armedFor_{};
  bool interrupted_ = false;
  std::array<epoll_event, 32> ready_{};  // few, so that a burst of replies delays a send little
};

}  // namespace gort::load
