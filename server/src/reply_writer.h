// Frames one reply after another. This is what a Response does; gort/http.h has the contracts.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "buffer.h"
#include "burst_clock.h"
#include "cutoff.h"
#include "output.h"
#include "server_timing.h"

namespace gort::http::detail {

class ReplyWriter {
 public:
  /// What the request and its route ask of the reply.
  struct Terms {
    bool head = false;
    bool http10 = false;
    bool keepAlive = false;
    bool quick = false;  ///< The clock is fresh, and the reply may wait for others in the buffer.
    std::size_t surplus = 0;  ///< Bytes that have been read beyond the request.
  };

  ReplyWriter(Output& output, BurstClock& clock, Cutoff& cutoff) noexcept
      : output_(output), clock_(clock), cutoff_(cutoff) {}

  void begin(Terms terms) noexcept;
  /// Completes whatever the handler has left open. Waits.
  void end();
  /// Replies with a line of text in place of what has been set. If it is too late for that, leaves
  /// the reply visibly cut short. Waits.
  void fail(int status, std::string_view message);
  /// Whether the clock has stayed fresh since begin().
  bool wasQuick() const noexcept { return terms_.quick; }
  /// Whether another request may follow the reply.
  bool keepAlive() const noexcept { return terms_.keepAlive && !output_.failed(); }

  /// Fills in what concerns the reply, once it has ended.
  void describe(Access& access) const noexcept;

  /// Until the next begin().
  void reportTiming(Clock::duration queuedBefore) { timing_.emplace(queuedBefore); }

  void setStatus(int status);
  void addHeader(std::string_view name, std::string_view value);
  void declareLength(std::uint64_t size);
  void inform(int status);
  void switchProtocols(std::string_view protocol);
  void closeConnection() noexcept { terms_.keepAlive = false; }
  void send(std::string_view body);
  void sendFile(int file, std::uint64_t offset, std::uint64_t count);
  bool write(std::string_view part);
  const std::atomic<bool>& watchClient();
  bool sleep(const Deadline& until);

 private:
  enum class State { kOpen, kStreaming, kDone };

  /// Leaves a stream visibly short.
  void cut() noexcept;
  void requireOpen(const char* call) const;
  /// Without its line end.
  void writeStatusLine(int status);
  /// Ends the line before, and the head.
  void writeFields();
  /// With no length, the body is streamed.
  void writeHead(std::optional<std::uint64_t> length);
  bool statusHasLength() const noexcept { return status_ != 204 && status_ != 304; }
  bool sendsBody() const noexcept { return statusHasLength() && status_ != 205 && !terms_.head; }
  bool sendsChunks() const noexcept { return sendsBody() && !owed_ && !terms_.http10; }

  Output& output_;
  BurstClock& clock_;
  Cutoff& cutoff_;
  Terms terms_;
  State state_ = State::kDone;
  int status_ = 200;
  bool cut_ = false;
  std::uint64_t bodyBytes_ = 0;
  std::optional<ServerTiming> timing_;
  std::optional<std::uint64_t> owed_;  // what is left of a declared length
  Buffer<char, 768> fields_;
};

}  // namespace gort::http::detail
