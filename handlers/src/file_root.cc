#include "file_root.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <tuple>

namespace gort::handlers {
namespace {

constexpr rlim_t kMostKept = 64;
// A kept file that is deleted still takes its room on the disk.
constexpr std::uint64_t kLargestKept = std::uint64_t{4} << 20;
// Checking a name costs a call for each part, so for a deep one opening is cheaper.
constexpr std::ptrdiff_t kDeepestKept = 2;

std::size_t slotCount() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 16, 1, kMostKept);
}

/// Returns a descriptor, or -1 and errno.
int openBeneath(const File& directory, const char* name) noexcept {
  // O_NONBLOCK, or opening a FIFO would wait for its writer.
  open_how how{.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  // EAGAIN: a rename somewhere raced with a link's "..", and the kernel asks for another try.
  for (int tries = 1;; ++tries) {
    const long descriptor = ::syscall(SYS_openat2, directory.get(), name, &how, sizeof how);
    if (descriptor >= 0 || tries == 8 || (errno != EAGAIN && errno != EINTR)) {
      return static_cast<int>(descriptor);
    }
  }
}

// FORCE_SYNC makes a network file system ask its server, as opening would.
bool statAt(const File& directory, const char* name, struct statx& info) noexcept {
  return ::statx(directory.get(), name, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC,
                 STATX_BASIC_STATS, &info) == 0;
}

/// Which file it is, its version, and who may read it. No other file can get the number of one that
/// is open.
auto identity(const struct statx& info) noexcept {
  return std::tuple(info.stx_dev_major, info.stx_dev_minor, info.stx_ino, info.stx_mode,
                    info.stx_uid, info.stx_gid, info.stx_ctime.tv_sec, info.stx_ctime.tv_nsec,
                    info.stx_mtime.tv_sec, info.stx_size);
}

// statx follows links on the way, out of the root too.
bool passesOnlyDirectories(const File& directory, char* name) noexcept {
  for (char* slash = name; (slash = std::strchr(slash, '/')) != nullptr; ++slash) {
    struct statx info {};
    *slash = '\0';
    const bool found = statAt(directory, name, info);
    *slash = '/';
    if (!found || !S_ISDIR(info.stx_mode)) return false;
  }
  return true;
}

}  // namespace

FileRoot::FileRoot(const std::string& path) : slots_(slotCount()) {
  const int descriptor = ::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "--root " + path);
  directory_ = File(descriptor);
  if (File(openBeneath(directory_, "."))) return;
  if (errno == ENOSYS || errno == EPERM) {
    throw std::runtime_error(
        "--root needs openat2: Linux 5.6 or later, and a seccomp profile that allows it");
  }
  throw std::system_error(errno, std::generic_category(), "--root " + path);
}

FileRoot::Opened FileRoot::open(char* name) {
  Slot& slot = slots_[std::hash<std::string_view>()(name) % slots_.size()];
  return blocking([&] {
    Opened opened = reuse(slot, name);
    return opened.file ? std::move(opened) : openAndKeep(slot, name);
  });
}

FileRoot::Opened FileRoot::share(std::shared_ptr<const Entry> entry) noexcept {
  const Entry& kept = *entry;
  return {.file = {std::move(entry), &kept.file},
          .mode = kept.info.stx_mode,
          .size = kept.info.stx_size,
          .version = &kept.version};
}

FileRoot::Opened FileRoot::reuse(Slot& slot, char* name) const {
  std::unique_lock held(slot.lock);
  std::shared_ptr<const Entry> entry = slot.entry;
  held.unlock();
  if (!entry || entry->name != name) return {};

  struct statx now {};
  if (passesOnlyDirectories(directory_, name) && statAt(directory_, name, now) &&
      identity(now) == identity(entry->info)) {
    return share(std::move(entry));
  }
  held.lock();
  if (slot.entry == entry) slot.entry.reset();  // `entry` closes it, after the unlock
  held.unlock();
  return {};
}

FileRoot::Opened FileRoot::openAndKeep(Slot& slot, const char* name) const {
  File file(openBeneath(directory_, name));
  struct statx info {};
  if (!file || ::statx(file.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS, &info) != 0) {
    return {.error = errno};
  }
  const auto entry =
      std::make_shared<const Entry>(Entry{name, std::move(file), info, FileVersion(info)});
  if (S_ISREG(info.stx_mode) && info.stx_size <= kLargestKept &&
      std::count(entry->name.begin(), entry->name.end(), '/') <= kDeepestKept) {
    std::shared_ptr<const Entry> evicted;  // closes after the unlock
    const std::lock_guard held(slot.lock);
    evicted = std::exchange(slot.entry, entry);
  }
  return share(entry);
}

}  // namespace gort::handlers
