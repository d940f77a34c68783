// Keeps /disk's files together within half of the free space, so that they never fill a disk that
// other programs need.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace gort::handlers {

/// One request's part of the budget. Any thread may use it.
class DiskShare {
 public:
  /// `taken` is the sum of all shares. Blocks its thread.
  /// Throws: http::Error 503 if there is no room now, and 507 if there would be none even alone.
  DiskShare(std::atomic<std::uint64_t>& taken, const std::string& directory, std::uint64_t bytes);
  ~DiskShare() { taken_ -= bytes_; }
  DiskShare(const DiskShare&) = delete;
  DiskShare& operator=(const DiskShare&) = delete;

 private:
  std::atomic<std::uint64_t>& taken_;
  const std::uint64_t bytes_;
};

}  // namespace gort::handlers
