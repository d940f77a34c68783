#include "sysmon/probe.h"

#include <fcntl.h>
#include <gort/internal/syscall.h>

#include <span>
#include <utility>

#include "base/raw_text.h"

namespace gort::detail {
namespace {

void closeFile(long& fd) noexcept {
  if (fd >= 0) rawSyscall(SYS_close, std::exchange(fd, -1));
}

std::string_view readTaskFile(const M& m, std::string_view name, std::span<char> into) noexcept {
  const RawText path = RawText() << "/proc/self/task/" << m.tid.get() << "/" << name;
  long fd = rawSyscall(SYS_openat, AT_FDCWD, path.cString(), O_RDONLY | O_CLOEXEC);
  const long size = rawSyscall(SYS_read, fd, into.data(), into.size());
  closeFile(fd);
  return {into.data(), static_cast<std::size_t>(std::max(size, 0L))};
}

}  // namespace

long sleepsOf(const M& m) noexcept {
  constexpr std::string_view kField = "\nvoluntary_ctxt_switches:\t";
  char bytes[4096];
  const std::string_view text = readTaskFile(m, "status", bytes);
  long sleeps = 0;
  if (const std::size_t at = text.find(kField); at != std::string_view::npos) {
    std::from_chars(bytes + at + kField.size(), text.end(), sleeps);
  }
  return sleeps;
}

Nanos cpuTimeOf(const M& m) noexcept { return readClock(m.cpuClock); }

// Returns 0 if it cannot be read.
char ThreadProbe::readState(int tid) noexcept {
  File& file = files_[tid % files_.size()];
  if (file.tid != tid || file.fd < 0) {
    closeFile(file.fd);
    const RawText path = RawText() << "/proc/self/task/" << tid << "/stat";
    file = {tid, rawSyscall(SYS_openat, AT_FDCWD, path.cString(), O_RDONLY | O_CLOEXEC)};
  }
  char bytes[48];  // "tid (name) state ...", where the name has up to 15 of any characters
  const long size = rawSyscall(SYS_pread64, file.fd, bytes, sizeof bytes, 0);
  if (size <= 0) {
    closeFile(file.fd);
    return 0;
  }
  const std::string_view text(bytes, size);
  const std::size_t name = text.rfind(')');
  return name < text.size() - 2 ? text[name + 2] : '\0';
}

bool ThreadProbe::isAsleep(M& m) noexcept {
  used_ = true;
  if (const char state = readState(m.tid)) return state == 'S' || state == 'D';
  const Nanos cpuTime = cpuTimeOf(m);
  return std::exchange(m.watch.cpuTime, cpuTime) == cpuTime;
}

std::uintptr_t awaitedLock(const M& m) noexcept {
  char bytes[64];
  const std::string_view text = readTaskFile(m, "syscall", bytes);
  // The call's number, then its arguments: the word, FUTEX_WAIT_PRIVATE, "contended", no timeout.
  const RawText futex = RawText() << SYS_futex << " 0x";
  if (!text.starts_with(futex.view())) return 0;
  std::uintptr_t word = 0;
  const char* rest = std::from_chars(bytes + futex.view().size(), text.end(), word, 16).ptr;
  return std::string_view(rest, text.end()).starts_with(" 0x80 0x2 0x0 ") ? word : 0;
}

void ThreadProbe::closeAll() noexcept {
  for (File& file : files_) closeFile(file.fd);
}

}  // namespace gort::detail
