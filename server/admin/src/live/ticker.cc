#include "ticker.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace gort::admin::live {
namespace {

timespec asTimespec(Clock::duration time) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
}

}  // namespace

Ticker::Ticker(Clock::duration period)
    : period_(period),
      first_(Clock::now() + period),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  const itimerspec schedule{asTimespec(period), asTimespec(first_.time_since_epoch())};
  if (epoll_ < 0 || timer_ < 0 || !watch(timer_, nullptr) ||
      ::timerfd_settime(timer_, TFD_TIMER_ABSTIME, &schedule, nullptr) != 0) {
    const int error = errno;
    ::close(timer_);
    ::close(epoll_);
    throw std::system_error(error, std::generic_category(), "cannot start the dashboard's client");
  }
}

Ticker::~Ticker() {
  ::close(timer_);
  ::close(epoll_);
}

bool Ticker::watch(int socket, void* owner) const noexcept {
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.ptr = owner}};
  return ::epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &interest) == 0;
}

std::span<void* const> Ticker::wait() noexcept {
  std::array<epoll_event, std::tuple_size_v<decltype(ready_)>> events;
  const int count = ::epoll_wait(epoll_, events.data(), events.size(), -1);
  std::size_t sockets = 0;
  for (int i = 0; i < count; ++i) {
    if (void* owner = events[i].data.ptr) {
      ready_[sockets++] = owner;
    } else if (std::uint64_t passed = 0; ::read(timer_, &passed, sizeof passed) > 0) {
      ticks_ += passed;
    }
  }
  return std::span(ready_).first(sockets);
}

}  // namespace gort::admin::live
