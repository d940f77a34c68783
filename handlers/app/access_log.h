// One line for each reply.
#pragma once

#include <gort/http.h>

#include <chrono>
#include <cstdint>
#include <string>

#include "log.h"
#include "log_queue.h"

namespace gort::app {

/// Any goroutine or thread may use it. It never waits for the log's reader: while 4 MiB are unread,
/// lines are dropped.
class AccessLog {
 public:
  /// Starts a thread.
  AccessLog(int descriptor, LogFormat format);

  /// Allocates only for a line over a kibibyte, or for JSON that needs escapes. Waits.
  void write(const http::Access& access,
             std::chrono::system_clock::time_point now = std::chrono::system_clock::now()) noexcept;

  /// As for Log.
  bool flush() { return queue_.flush(); }
  std::uint64_t dropped() const noexcept { return queue_.dropped(); }

 private:
  const LogFormat format_;
  LogQueue queue_;
};

/// Opens a file to append to for good; `-` is the standard output. Throws: std::runtime_error.
int openAccessLog(const std::string& path);

}  // namespace gort::app
