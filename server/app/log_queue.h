// Carries log lines to a descriptor on a thread of its own, so that a stalled reader stalls nobody.
//
// Not chosen: spdlog's asynchronous logger. Its thread wakes every ten seconds.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace gort::app {

class LogQueue {
 public:
  LogQueue(int descriptor, std::size_t capacity);
  /// Blocks until every line is written.
  ~LogQueue();
  LogQueue(const LogQueue&) = delete;
  LogQueue& operator=(const LogQueue&) = delete;

  /// Returns false, dropping the line, if more than `capacity` bytes would then be waiting.
  bool push(std::string_view line);

  /// Blocks until every line is written, but no longer than `patience`; returns whether it is.
  bool flush(std::chrono::milliseconds patience);

 private:
  void writeUntilClosed();

  const int descriptor_;
  const std::size_t capacity_;
  std::mutex lock_;
  std::condition_variable changed_;
  std::string waiting_;
  bool writing_ = false;
  bool closed_ = false;
  std::thread writer_;
};

}  // namespace gort::app
