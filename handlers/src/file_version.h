#pragma once

#include <gort/internal/http_date.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <string_view>

namespace gort::handlers {

/// What tells one state of a file from another, in the form that HTTP gives it.
class FileVersion {
 public:
  FileVersion() noexcept = default;
  explicit FileVersion(const struct statx& info) noexcept;

  /// With its quotes.
  std::string_view etag() const noexcept { return etag_.data(); }
  std::string_view lastModified() const noexcept { return lastModified_.data(); }
  std::chrono::sys_seconds modified() const noexcept { return modified_; }

 private:
  std::array<char, 48> etag_{};
  http::detail::DateText lastModified_{};
  std::chrono::sys_seconds modified_;
};

}  // namespace gort::handlers
