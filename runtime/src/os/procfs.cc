#include "os/procfs.h"

#include <fcntl.h>
#include <gort/internal/syscall.h>
#include <linux/futex.h>
#include <sys/stat.h>

#include <optional>
#include <span>
#include <utility>

#include "base/raw_text.h"

namespace gort::detail {
namespace {

void closeFile(long& fd) noexcept {
  if (fd >= 0) rawSyscall(SYS_close, std::exchange(fd, -1));
}

std::string_view readTaskFile(const Thread& thread, std::string_view name,
                              std::span<char> into) noexcept {
  const RawText path = RawText() << "/proc/self/task/" << thread.tid() << "/" << name;
  long fd = rawSyscall(SYS_openat, AT_FDCWD, path.cString(), O_RDONLY | O_CLOEXEC);
  const long size = rawSyscall(SYS_read, fd, into.data(), into.size());
  closeFile(fd);
  return {into.data(), static_cast<std::size_t>(std::max(size, 0L))};
}

constexpr long kNoCall = -2;

struct Syscall {
  long number = kNoCall;  // -1: asleep in a page fault
  std::array<std::uintptr_t, 4> arguments{};

  bool isUntimedFutexWait() const noexcept {
    return number == SYS_futex && arguments[1] == FUTEX_WAIT_PRIVATE && arguments[3] == 0;
  }
};

// "running", or the call's number and then its arguments in hex.
std::optional<Syscall> syscallOf(const Thread& thread) noexcept {
  char bytes[96];
  const std::string_view text = readTaskFile(thread, "syscall", bytes);
  if (text.empty()) return std::nullopt;
  Syscall call;
  const char* at = std::from_chars(text.begin(), text.end(), call.number).ptr;
  for (std::uintptr_t& argument : call.arguments) {
    if (!std::string_view(at, text.end()).starts_with(" 0x")) break;
    at = std::from_chars(at + 3, text.end(), argument, 16).ptr;
  }
  return call;
}

}  // namespace

long sleepsOf(const Thread& thread) noexcept {
  constexpr std::string_view kField = "\nvoluntary_ctxt_switches:\t";
  char bytes[4096];
  const std::string_view text = readTaskFile(thread, "status", bytes);
  long sleeps = 0;
  if (const std::size_t at = text.find(kField); at != std::string_view::npos) {
    std::from_chars(bytes + at + kField.size(), text.end(), sleeps);
  }
  return sleeps;
}

int countThreads() noexcept {
  struct stat tasks {};  // a folder has two links, and one for each folder in it
  return ::stat("/proc/self/task", &tasks) == 0 ? static_cast<int>(tasks.st_nlink) - 2 : 0;
}

// Returns 0 if it cannot be read.
char ThreadProbe::readState(const Thread& thread) noexcept {
  const int tid = thread.tid();
  File& file = files_[tid % files_.size()];
  if (file.tid != tid || file.fd < 0) {
    closeFile(file.fd);
    const RawText path = RawText() << "/proc/self/task/" << tid << "/stat";
    file.tid = tid;
    file.fd = rawSyscall(SYS_openat, AT_FDCWD, path.cString(), O_RDONLY | O_CLOEXEC);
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

bool ThreadProbe::isAsleep(const Thread& thread, Nanos& cpuTime, Nanos couldRun) noexcept {
  used_ = true;
  if (const char state = readState(thread)) return state == 'S' || state == 'D';
  const Nanos before = std::exchange(cpuTime, thread.cpuTime());
  return cpuTime - before <= couldRun / 4;  // the last signal may have woken it for a moment
}

bool ThreadProbe::isInterruptible(const Thread& thread) noexcept {
  const std::optional<Syscall> call = syscallOf(thread);
  if (call && (call->number == kNoCall || call->isUntimedFutexWait())) return false;
  // The two reads are from different moments, so a thread that was not in a call gets its signal.
  const char state = readState(thread);
  return state == 0 || (state == 'S' && (!call || call->number >= 0));
}

void ThreadProbe::closeAll() noexcept {
  for (File& file : files_) closeFile(file.fd);
}

}  // namespace gort::detail
