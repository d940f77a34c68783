#include "os/timer_fd.h"

#include <gort/internal/syscall.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace gort::detail {

TimerFd::TimerFd() : fd_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "gort: timerfd_create");
}

void TimerFd::close() noexcept {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

void TimerFd::set(Nanos at) const noexcept {
  const itimerspec setting{.it_value = at == kNever ? timespec{} : toTimespec(at)};
  rawSyscall(SYS_timerfd_settime, fd_, TFD_TIMER_ABSTIME, &setting, nullptr);
}

TimerFd::Ready TimerFd::wait(int other) const noexcept {
  pollfd files[] = {{fd_, POLLIN, 0}, {other, POLLIN, 0}};
  rawSyscall(SYS_ppoll, files, 2, nullptr, nullptr, 0);
  return {files[0].revents != 0, files[1].revents != 0};
}

}  // namespace gort::detail
