// The server's log. spdlog is slow to compile, so only log.cc includes it.
#pragma once

#include <gort/admin.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace gort::app {

enum class LogLevel { kDebug, kInfo, kWarn, kError, kOff };
using admin::LogFormat;

/// Any goroutine or thread may use it. It never waits for the log's reader: while a mebibyte is
/// unread, lines are dropped, and a later line says how many.
class Log {
 public:
  /// Starts a thread.
  Log(int descriptor, LogLevel level, LogFormat format);
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  /// `message` is one line. Waits.
  void write(LogLevel level, std::string_view message);
  /// The same from parts. With no memory to join them, the line is dropped.
  void writeParts(LogLevel level, std::initializer_list<std::string_view> parts);

  /// Blocks until the lines so far are written, or for half a second; returns whether they are.
  bool flush();

  /// Lines that found no room, or that the system would not write.
  std::uint64_t dropped() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gort::app
