// An epoll instance with a periodic timer in it, for a plain thread that drives Clients.
// Not chosen: gort::net, whose netpoller is part of what is being measured.
#pragma once

#include <gort/deadline.h>
#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

namespace gort::admin::live {

class Ticker {
 public:
  /// Throws: std::system_error.
  explicit Ticker(Clock::duration period);
  ~Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  /// Edge-triggered, for reading and writing, until the socket is closed.
  bool watch(int socket, void* owner) const noexcept;

  /// Waits for a socket or the next tick, and returns the owners of the sockets that are ready.
  std::span<void* const> wait() noexcept;

  /// How many ticks wait() has seen go by, those that it slept through included.
  std::uint64_t ticks() const noexcept { return ticks_; }
  /// Ticks count from 0.
  Clock::time_point timeOf(std::uint64_t tick) const noexcept {
    return first_ + period_ * static_cast<Clock::rep>(tick);
  }

 private:
  const Clock::duration period_;
  const Clock::time_point first_;
  int epoll_;
  int timer_;
  std::uint64_t ticks_ = 0;
  std::array<void*, 64> ready_{};
};

}  // namespace gort::admin::live
