#pragma once

#include <gort/go.h>
#include <unistd.h>

#include <utility>

namespace gort::handlers {

/// Owns a file's descriptor. Closing can reach the disk, so the destructor waits.
class File {
 public:
  explicit File(int descriptor = -1) noexcept : descriptor_(descriptor) {}
  ~File() {
    if (descriptor_ >= 0) blocking([this] { ::close(descriptor_); });
  }
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }

  explicit operator bool() const noexcept { return descriptor_ >= 0; }
  int get() const noexcept { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace gort::handlers
