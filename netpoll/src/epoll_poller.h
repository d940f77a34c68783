// The netpoller: one edge-triggered epoll set for the process. It outlives any run(), as sockets
// may. Go counterpart: netpoll_epoll.go.
#pragma once

#include <gort/internal/poller.h>

#include <atomic>
#include <system_error>

namespace gort::net::detail {

class EpollPoller final : public gort::detail::Poller {
 public:
  static EpollPoller& instance() noexcept;

  /// In a Section. Opens its descriptors, unless they are open.
  std::error_code open() noexcept;

  /// Counts the forks that have led to this process. A child gets an epoll set of its own, and so
  /// must watch its sockets anew.
  std::uint32_t generation() const noexcept { return generation_; }
  /// Counts those, and this process's own. A socket from before one may have other owners.
  std::uint32_t forks() const noexcept { return forks_.load(std::memory_order_relaxed); }

  /// Events, and hang-ups, go to PollDesc::onEvent with `key`.
  std::error_code watch(int fd, std::uint32_t events, std::uint64_t key, bool first) const noexcept;

  Ready poll(gort::detail::Nanos until) noexcept override;
  void interrupt() noexcept override;
  int readinessFd() const noexcept override { return epoll_; }

 private:
  friend struct AtFork;
  void forgetInChild() noexcept;
  long waitForEvents(void* events, gort::detail::Nanos until) noexcept;
  void ring() const noexcept;

  std::atomic<bool> lock_{false};
  std::atomic<bool> open_{false};
  std::atomic<std::uint32_t> forks_{0};
  std::uint32_t generation_ = 0;
  int epoll_ = -1;
  int bell_ = -1;  // an eventfd that is never read: each write is an edge

  // [interrupt-or-see] The waiter sets the first and reads the second; interrupt() does the
  // reverse.
  std::atomic<bool> waiting_{false};
  std::atomic<bool> interrupted_{false};
  bool hasPwait2_ = true;  // the waiter's
};

}  // namespace gort::net::detail
