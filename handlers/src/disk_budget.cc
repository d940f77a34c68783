#include "disk_budget.h"

#include <gort/http.h>
#include <sys/statvfs.h>

#include <limits>

namespace gort::handlers {
namespace {

// Where the size is unknown, the file's own calls will tell what is wrong.
std::uint64_t freeBytes(const std::string& directory) noexcept {
  struct statvfs disk {};
  const bool known = ::statvfs(directory.c_str(), &disk) == 0 && disk.f_blocks > 0;
  return known ? std::uint64_t{disk.f_bavail} * disk.f_frsize
               : std::numeric_limits<std::uint64_t>::max() / 2;
}

}  // namespace

DiskShare::DiskShare(std::atomic<std::uint64_t>& taken, const std::string& directory,
                     std::uint64_t bytes)
    : taken_(taken), bytes_(bytes) {
  std::uint64_t others = taken_.load();
  // What the others have written so far counts twice, which errs on the safe side.
  const std::uint64_t free = freeBytes(directory);
  const std::uint64_t held = others;
  do {
    if (others + bytes <= free / 2) continue;
    const bool never = bytes > (free + held) / 2;
    throw http::Error(
        never ? 507 : 503,
        "cannot fit a file in the --scratch directory: No space left; /disk's files " +
            ("may take half of the " + std::to_string(free >> 10)) + " KiB that are free");
  } while (!taken_.compare_exchange_weak(others, others + bytes));
}

}  // namespace gort::handlers
