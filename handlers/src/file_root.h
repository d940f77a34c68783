// Opens files beneath a directory, and keeps small ones open for the next request.
//
// The kernel does the confining, in openat2. Not chosen: checking a path and then opening it, which
// loses a race against whoever swaps in a symbolic link.
//
// Nothing is ever stale: only descriptors are kept, and each use first asks the kernel whether the
// name still means that file. Not chosen: keeping contents, since a write through a mapping, or
// within one tick of the clock, changes no timestamp.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "file.h"
#include "file_version.h"

namespace gort::handlers {

class FileRoot {
 public:
  struct Opened {
    std::shared_ptr<const File> file;  ///< Shared with other requests, so read it by offset.
    int error = 0;                     ///< An errno, when there is no file.
    mode_t mode = 0;
    std::uint64_t size = 0;
    const FileVersion* version = nullptr;  ///< Lives as long as `file`.
  };

  /// Throws: std::runtime_error if the directory cannot be opened, or the kernel cannot confine.
  explicit FileRoot(const std::string& path);

  /// `name` is relative. It is changed during the call, and then restored. Waits.
  Opened open(char* name);

 private:
  struct Entry {
    std::string name;
    File file;
    struct statx info {};
    FileVersion version;
  };
  struct Slot {
    std::mutex lock;  // taken only inside blocking(), where no owner can be preempted
    std::shared_ptr<const Entry> entry;
  };

  static Opened share(std::shared_ptr<const Entry> entry) noexcept;
  Opened reuse(Slot& slot, char* name) const;
  Opened openAndKeep(Slot& slot, const char* name) const;

  File directory_;
  std::vector<Slot> slots_;  // a name has one place, by its hash
};

}  // namespace gort::handlers
