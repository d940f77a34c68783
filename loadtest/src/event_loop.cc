#include "event_loop.h"

#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include <csignal>

namespace gort::load {
namespace {

Fd catchStopSignals() {
  sigset_t stops;
  ::sigemptyset(&stops);
  ::sigaddset(&stops, SIGINT);
  ::sigaddset(&stops, SIGTERM);
  checked(::sigprocmask(SIG_BLOCK, &stops, nullptr), "sigprocmask");
  return Fd(checked(::signalfd(-1, &stops, SFD_CLOEXEC), "signalfd"));
}

}  // namespace

EventLoop::EventLoop()
    : epoll_(checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      timer_(checked(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")),
      signals_(catchStopSignals()) {
  control(EPOLL_CTL_ADD, timer_.get(), EPOLLIN | EPOLLET);  // edge-triggered: never needs a read
  watch(signals_.get());
}

void EventLoop::watch(int fd) { control(EPOLL_CTL_ADD, fd, EPOLLIN); }

void EventLoop::watchWrites(int fd, bool wanted) {
  control(EPOLL_CTL_MOD, fd, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

std::span<const epoll_event> EventLoop::wait(Instant until) {
  const bool sleeps = until > Clock::now();
  if (sleeps && until != armedFor_) arm(until);
  const int count =
      ::epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), sleeps ? -1 : 0);
  if (count < 0 && errno == EINTR) return {};  // stopped and continued
  checked(count, "epoll_wait");

  std::size_t sockets = 0;
  for (const epoll_event& event : std::span(ready_).first(count)) {
    if (event.data.fd == signals_.get()) {
      interrupted_ = true;
    } else if (event.data.fd != timer_.get()) {
      ready_[sockets++] = event;
    }
  }
  return std::span(ready_).first(sockets);
}

void EventLoop::control(int operation, int fd, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = fd}};
  checked(::epoll_ctl(epoll_.get(), operation, fd, &event), "epoll_ctl");
}

void EventLoop::arm(Instant at) {
  const Duration time = at.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const itimerspec setting{.it_value = {seconds.count(), (time - seconds).count()}};
  checked(::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr), "timerfd_settime");
  armedFor_ = at;
}

}  // namespace gort::load
