#include "epoll_poller.h"

#include <gort/internal/check.h>
#include <gort/internal/syscall.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <utility>

#include "poll_desc.h"

namespace gort::net::detail {

using namespace gort::detail;

namespace {

constexpr int kBatch = 128;  // half a P's ring
constexpr std::uint64_t kBellKey = 0;

constinit EpollPoller thePoller;

}  // namespace

struct AtFork {
  AtFork() noexcept {
    ::pthread_atfork([] { ++thePoller.forks_; }, nullptr, [] { thePoller.forgetInChild(); });
  }
};
[[gnu::init_priority(101)]] const AtFork kAtFork;

// Two processes on one set would take each other's events.
void EpollPoller::forgetInChild() noexcept {
  for (int* fd : {&epoll_, &bell_}) {
    if (*fd >= 0) rawSyscall(SYS_close, std::exchange(*fd, -1));
  }
  lock_ = open_ = false;
  ++generation_;
}

EpollPoller& EpollPoller::instance() noexcept { return thePoller; }

std::error_code EpollPoller::open() noexcept {
  if (open_.load(std::memory_order_acquire)) return {};
  std::error_code error;
  spinLock(lock_);
  if (!open_.load(std::memory_order_relaxed)) {
    if (epoll_ < 0) epoll_ = static_cast<int>(rawSyscall(SYS_epoll_create1, EPOLL_CLOEXEC));
    if (bell_ < 0)
      bell_ = static_cast<int>(rawSyscall(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK));
    const int worst = std::min(epoll_, bell_);
    error = worst < 0 ? systemError(worst) : watch(bell_, EPOLLIN, kBellKey, true);
    open_.store(!error, std::memory_order_release);
  }
  spinUnlock(lock_);
  return error;
}

std::error_code EpollPoller::watch(int fd, std::uint32_t events, std::uint64_t key,
                                   bool first) const noexcept {
  epoll_event event{.events = events | EPOLLRDHUP | EPOLLPRI | EPOLLET, .data = {.u64 = key}};
  const long result =
      rawSyscall(SYS_epoll_ctl, epoll_, first ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event);
  return result < 0 ? systemError(result) : std::error_code();
}

void EpollPoller::ring() const noexcept {
  const std::uint64_t one = 1;
  rawSyscall(SYS_write, bell_, &one, sizeof one);
}

void EpollPoller::interrupt() noexcept {
  if (!interrupted_.exchange(true) && waiting_.load()) ring();
}

long EpollPoller::waitForEvents(void* events, Nanos until) noexcept {
  if (until == kNever) return rawSyscall(SYS_epoll_pwait, epoll_, events, kBatch, -1, nullptr, 0);
  // The kernel may overshoot by a thousandth of the wait, so come back early for the remainder.
  Nanos left = std::max<Nanos>(until - nanotime(), 0);
  if (left > 10 * kMilli) left -= left / 512;
  if (hasPwait2_) {
    const timespec timeout = toTimespec(left);
    const long count = rawSyscall(SYS_epoll_pwait2, epoll_, events, kBatch, &timeout, nullptr, 0);
    if (count >= 0 || count == -EINTR) return count;
    hasPwait2_ = false;  // before Linux 5.11, or under seccomp: timers round up to a millisecond
  }
  const Nanos milliseconds = std::min<Nanos>((left + kMilli - 1) / kMilli, INT32_MAX);
  return rawSyscall(SYS_epoll_pwait, epoll_, events, kBatch, milliseconds, nullptr, 0);
}

Poller::Ready EpollPoller::poll(Nanos until) noexcept {
  epoll_event events[kBatch];
  long count = 0;
  if (until == 0) {
    count = rawSyscall(SYS_epoll_pwait, epoll_, events, kBatch, 0, nullptr, 0);
  } else {
    waiting_.store(true);
    if (!interrupted_.load()) count = waitForEvents(events, until);
    waiting_.store(false, std::memory_order_relaxed);
    if (interrupted_.load(std::memory_order_relaxed)) interrupted_.exchange(false);
  }
  GORT_CHECK(count >= 0 || count == -EINTR, "epoll_wait failed; was its descriptor closed?");

  GList woken;
  for (long i = 0; i < count; ++i) {
    if (events[i].data.u64 != kBellKey) {
      PollDesc::onEvent(events[i].data.u64, events[i].events, woken);
    } else if (until == 0 && waiting_.load()) {
      ring();  // it was meant for the waiter
    }
  }
  return {woken, count == kBatch};
}

}  // namespace gort::net::detail
