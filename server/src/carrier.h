// What an Exchange needs of the protocol that carries it: a source of the body's bytes, and a sink
// for the reply. One goroutine may use the source while another uses the sink.
#pragma once

#include <gort/http.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "message.h"

namespace gort::http::detail {

class BodySource {
 public:
  /// Refuses a longer body from now on. Before the first read; it may be called again, with less.
  virtual void limit(std::size_t bytes) noexcept = 0;
  /// Refuses a body for which, as a whole, the budget has no room now.
  virtual void expectWhole() noexcept = 0;
  /// See RouteOptions::mayPause.
  virtual void allowPauses() noexcept = 0;

  /// Whether all of the body has come, so that no read would wait.
  virtual bool arrived() const noexcept = 0;
  /// Whether the client holds the body back until ReplySink::invite().
  virtual bool awaitsInvitation() const noexcept = 0;
  /// Null, or why the body will never be whole.
  virtual const Refusal* refusal() const noexcept = 0;

  /// 0 at the end. Waits. Fails: as the deadline says, or with a refusal(), once the bytes before
  /// that have been read.
  virtual Result<std::size_t> read(std::span<char> into, const Deadline& by) noexcept = 0;
  /// In place of any read(). The view lasts as long as the request. Waits. Fails: as read().
  virtual Result<std::string_view> readAll(const Deadline& by) noexcept = 0;
  /// Once the body has been read.
  virtual std::span<const Header> trailers() const noexcept = 0;

 protected:
  ~BodySource() = default;
};

/// Lines of `Name: value\r\n`, already checked.
using Fields = std::string_view;

/// All of the line, or none. Throws: std::bad_alloc.
void appendField(auto& buffer, std::string_view name, std::string_view value) {
  const std::size_t size = name.size() + value.size() + 4;
  buffer.makeRoom(size);
  char* end = buffer.end();
  buffer.resize(buffer.size() + size);
  end += name.copy(end, name.size());
  *end++ = ':', *end++ = ' ';
  end += value.copy(end, value.size());
  *end++ = '\r', *end = '\n';
}

struct ReplyHead {
  int status = 200;
  Fields fields;
  std::optional<std::uint64_t> length;  ///< Absent for a body of unknown length, or with trailers.
  bool hasBody = true;
  bool quick = false;     ///< Nothing has waited since the request was read.
  bool streamed = false;  ///< The handler may go on reading the request.
  std::string_view timing;
};

/// After a failure every call does nothing. Any that sends may wait.
class ReplySink {
 public:
  virtual void invite() = 0;
  virtual void inform(int status, Fields fields) = 0;
  /// Replies 101. Returns the input that has come behind the request.
  virtual std::string_view switchProtocols(Fields fields) = 0;

  virtual void begin(const ReplyHead& head) = 0;
  /// With `flush`, also sends all that waits in a buffer.
  virtual void write(std::string_view part, bool flush) = 0;
  virtual void writeFile(int file, std::uint64_t offset, std::uint64_t count) = 0;
  virtual void end(Fields trailers, bool flush) = 0;
  /// In place of end(): leaves the reply visibly short.
  virtual void cut() noexcept = 0;
  virtual void flush() = 0;

  virtual void closeConnection() noexcept = 0;
  /// After the last reply, while its handler still runs: tells the client that nothing will follow.
  virtual void hangUp() = 0;

  /// For this reply: a write that would wait for the client beyond that fails.
  virtual void writeBy(Clock::time_point time) noexcept = 0;

  /// See Response::watchClient().
  virtual const std::atomic<bool>& watchClient() = 0;
  /// Returns when that flag is set. From any goroutine; see Carrier::multiplexed. Waits.
  virtual Result<> awaitGone(const Deadline& by) = 0;

  virtual bool failed() const noexcept = 0;
  /// The bytes that a failure has kept from leaving.
  virtual std::uint64_t lost() const noexcept = 0;

 protected:
  ~ReplySink() = default;
};

}  // namespace gort::http::detail
