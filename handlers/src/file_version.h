#pragma once

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <string_view>

namespace gort::handlers {

/// What tells one state of a file from another, in the form that HTTP gives it.
class FileVersion {
 public:
  FileVersion() noexcept = default;
  /// Takes a lock of libc's.
  explicit FileVersion(const struct statx& info) noexcept;

  /// With its quotes.
  std::string_view etag() const noexcept { return etag_.data(); }
  std::string_view lastModified() const noexcept { return lastModified_.data(); }
  std::time_t modified() const noexcept { return modified_; }

 private:
  std::array<char, 48> etag_{};
  std::array<char, 32> lastModified_{};
  std::time_t modified_ = 0;
};

}  // namespace gort::handlers
