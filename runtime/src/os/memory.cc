#include "os/memory.h"

#include <gort/internal/syscall.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace gort::detail {
namespace {

constexpr int kInstallGuard = 102;  // MADV_GUARD_INSTALL, Linux 6.13: a guard that costs no mapping

// Where guards cost mappings, this many are left for malloc and new threads.
constexpr std::size_t kReservedMappings = 256;

// An emulator may accept advice that it does not know, and do nothing. Valgrind would read the page
// itself if it were passed as a buffer.
bool isUnreadable(const std::byte* at) noexcept {
  constexpr int kPopulateRead = 22;
  return rawSyscall(SYS_madvise, at, pageSize(), kPopulateRead) == -EFAULT;
}

}  // namespace

std::size_t pageSize() noexcept { return ::getpagesize(); }

// Through libc, so that a sanitizer learns of it.
std::byte* mapPages(std::size_t bytes) noexcept {
  const int savedErrno = errno;
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  errno = savedErrno;
  if (memory == MAP_FAILED) return nullptr;
  rawSyscall(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
  return static_cast<std::byte*>(memory);
}

void unmapPages(void* at, std::size_t bytes) noexcept { ::munmap(at, bytes); }

void givePagesBack(void* at, std::size_t bytes) noexcept {
  rawSyscall(SYS_madvise, at, bytes, MADV_DONTNEED);
}

// Pages whose protections alternate, so that the kernel cannot merge them.
void Guards::reserveMappings() noexcept {
  const long at = rawSyscall(SYS_mmap, nullptr, kReservedMappings * pageSize(), PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (at < 0) return;
  reserve_ = reinterpret_cast<std::byte*>(at);
  for (std::size_t page = 1; page < kReservedMappings; page += 2) {
    rawSyscall(SYS_mprotect, reserve_ + page * pageSize(), pageSize(), PROT_READ);
  }
}

void Guards::releaseMappings() noexcept {
  if (reserve_ == nullptr) return;
  rawSyscall(SYS_munmap, std::exchange(reserve_, nullptr), kReservedMappings * pageSize());
}

MemoryError Guards::install(std::byte* at, std::size_t bytes, bool ifFree) noexcept {
  if (hasGuardRegions_) {
    const long result = rawSyscall(SYS_madvise, at, bytes, kInstallGuard);
    if (result == 0 && (guardRegionsSeen_ || isUnreadable(at))) {
      guardRegionsSeen_ = true;
      return MemoryError::kNone;
    }
    if (result == -ENOMEM) return MemoryError::kMemory;
    hasGuardRegions_ = false;
    reserveMappings();
  }
  if (ifFree) return MemoryError::kNone;
  if (!outOfMappings_ && rawSyscall(SYS_mprotect, at, bytes, PROT_NONE) == 0)
    return MemoryError::kNone;
  outOfMappings_ = true;
  releaseMappings();
  return MemoryError::kMappings;
}

}  // namespace gort::detail
