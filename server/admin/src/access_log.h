// One line for each reply.
#pragma once

#include <gort/admin.h>
#include <gort/internal/log_queue.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace gort::admin {

/// Any goroutine or thread may use it. It never waits for the log's reader: while 4 MiB are unread,
/// lines are dropped.
class AccessLog {
 public:
  /// Appends to a file; `-` is the standard output. Starts a thread. Throws: std::system_error.
  AccessLog(const std::string& path, LogFormat format);

  /// Allocates only for a line over a kibibyte, or for JSON that needs escapes. Waits.
  void write(const http::Access& access,
             std::chrono::system_clock::time_point now = std::chrono::system_clock::now()) noexcept;

  /// See LogQueue.
  bool flush() { return queue_.flush(); }
  std::uint64_t dropped() const noexcept { return queue_.dropped(); }

 private:
  struct File {
    explicit File(const std::string& path);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    const int descriptor;
  };

  const LogFormat format_;
  const File file_;
  LogQueue queue_;
};

}  // namespace gort::admin
