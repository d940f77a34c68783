// Tells a thread that is computing that its client has gone, as gort-echo and net/http do.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace peer {

/// Starts one thread, which wakes only for a hang-up. It must last as long as the process.
class Hangups {
 public:
  /// Not the descriptor, which may be reused while an event for it is on its way.
  using Ticket = std::uint64_t;

  Hangups();

  /// Sets `lost` when the client of `fd` stops sending, until forget().
  Ticket watch(int fd, std::atomic<bool>& lost);
  void forget(Ticket ticket);

 private:
  [[noreturn]] void run();

  int epoll_;
  std::mutex lock_;
  Ticket next_ = 0;
  std::unordered_map<Ticket, std::atomic<bool>*> flags_;
};

}  // namespace peer
