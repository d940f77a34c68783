#include "hangups.h"

#include <sys/epoll.h>

#include <array>
#include <thread>

#include "../listener.h"

namespace peer {

Hangups::Hangups() : epoll_(checked(::epoll_create1(0), "epoll_create1")) {
  std::thread([this] { run(); }).detach();
}

Hangups::Ticket Hangups::watch(int fd, std::atomic<bool>& lost) {
  std::unique_lock held(lock_);
  const Ticket ticket = next_++;
  flags_.emplace(ticket, &lost);
  held.unlock();
  epoll_event event{.events = EPOLLRDHUP | EPOLLONESHOT, .data = {.u64 = ticket}};
  checked(::epoll_ctl(epoll_, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  return ticket;
}

void Hangups::forget(Ticket ticket) {
  const std::lock_guard held(lock_);
  flags_.erase(ticket);
}

void Hangups::run() {
  std::array<epoll_event, 256> events{};
  for (;;) {
    const int count = ::epoll_wait(epoll_, events.data(), static_cast<int>(events.size()), -1);
    const std::lock_guard held(lock_);
    for (int i = 0; i < count; ++i) {
      const Ticket ticket = events[i].data.u64;
      if (const auto found = flags_.find(ticket); found != flags_.end()) *found->second = true;
    }
  }
}

}  // namespace peer
