#include "descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace gort::app {
namespace {

// Half a mebibyte of kernel memory. A container's limit can be a billion.
constexpr rlim_t kLargestTable = 65'536;
constexpr std::size_t kReserve = 256;

// Or a socket would take the place of a closed standard error, and receive the log.
void fillStandardDescriptors() noexcept {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace

std::size_t prepareDescriptors() noexcept {
  fillStandardDescriptors();
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;

  const auto last = static_cast<int>(std::min(limit.rlim_cur, kLargestTable) - 1);
  if (const int high = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, last); high >= 0) ::close(high);
  return limit.rlim_cur;
}

std::size_t connectionsWithin(std::size_t limit) noexcept {
  return limit - std::min(kReserve, limit / 2);
}

}  // namespace gort::app
