// Carries log lines to a descriptor on a thread of its own, so that a stalled reader stalls nobody.
//
// Not chosen: spdlog's asynchronous logger. Its thread wakes every ten seconds.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace gort::admin {

class LogQueue {
 public:
  LogQueue(int descriptor, std::size_t capacity);
  /// Blocks until every line is written.
  ~LogQueue();
  LogQueue(const LogQueue&) = delete;
  LogQueue& operator=(const LogQueue&) = delete;

  /// Returns false, dropping the line, if more than `capacity` bytes would then be waiting.
  /// Allocates nothing.
  bool push(std::string_view line);

  /// Blocks until every line is written, or for half a second; returns whether it is.
  bool flush();

  /// Lines that found no room, or that the system would not write.
  std::uint64_t dropped() const noexcept { return dropped_.load(std::memory_order_relaxed); }
  void countDropped(std::uint64_t lines) noexcept {
    dropped_.fetch_add(lines, std::memory_order_relaxed);
  }

 private:
  void writeUntilClosed();

  const int descriptor_;
  const std::size_t capacity_;
  std::mutex lock_;
  std::condition_variable changed_;
  std::atomic<std::uint64_t> dropped_{0};
  std::string waiting_;
  std::string batch_;  // the writer's
  bool writing_ = false;
  bool closed_ = false;
  std::thread writer_;
};

}  // namespace gort::admin
