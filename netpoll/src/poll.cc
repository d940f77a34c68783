// net::poll. The descriptors go into an epoll set of their own, and that into the netpoller.
//
// Not chosen: putting them there themselves. Their library closes and reuses them without telling
// us, and may need them level-triggered.
#include <gort/internal/syscall.h>
#include <sys/epoll.h>

#include "poll_desc.h"

namespace gort::net {

using namespace detail;
using gort::detail::rawSyscall;

namespace {

long pollNow(std::span<pollfd> files) noexcept {
  for (timespec noWait{};;) {
    const long ready = rawSyscall(SYS_ppoll, files.data(), files.size(), &noWait, nullptr, 0);
    if (ready != -EINTR) return ready;
  }
}

Result<Socket> setOf(std::span<const pollfd> files) noexcept {
  const long fd = rawSyscall(SYS_epoll_create1, EPOLL_CLOEXEC);
  if (fd < 0) return systemError(fd);
  Result<Socket> set = PollDesc::adopt(static_cast<int>(fd));
  if (!set) return set;
  for (const pollfd& file : files) {
    if (file.fd < 0) continue;
    epoll_event event{.events = static_cast<std::uint16_t>(file.events)};
    long result = rawSyscall(SYS_epoll_ctl, fd, EPOLL_CTL_ADD, file.fd, &event);
    if (result == -EEXIST) {
      for (const pollfd& other : files) {
        if (other.fd == file.fd) event.events |= static_cast<std::uint16_t>(other.events);
      }
      result = rawSyscall(SYS_epoll_ctl, fd, EPOLL_CTL_MOD, file.fd, &event);
    }
    // A file that epoll refuses never changes, as far as poll can tell.
    if (result < 0 && result != -EPERM) return systemError(result);
  }
  return set;
}

}  // namespace

Result<std::size_t> poll(std::span<pollfd> files, const Deadline& by) {
  long ready = pollNow(files);
  if (ready == 0) {
    if (const std::error_code error = by.error()) return error;
    const Result<Socket> set = setOf(files);
    if (!set) return set.error();
    const SideLock side(*set, kRead, by);
    while (ready == 0) {
      const Result<> waited = side->wait(kRead, by);
      ready = pollNow(files);
      if (ready == 0 && !waited) return waited.error();
    }
  }
  if (ready < 0) return systemError(ready);
  return static_cast<std::size_t>(ready);
}

}  // namespace gort::net
