// One socket, carrying one request at a time. It reads while it writes, since a server may echo
// a large body, or refuse it, before it has all of it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "clock.h"
#include "event_loop.h"
#include "fd.h"
#include "reply_parser.h"
#include "request.h"

namespace gort::load {

/// One request of the schedule.
struct Ticket {
  std::uint64_t number = 0;
  std::size_t url = 0;
  Instant planned;
  Instant sent;
};

/// How an exchange ended.
struct Outcome {
  int status = 0;     ///< 0 if no whole reply came.
  std::string error;  ///< Empty if the reply was good.
  bool reusable = false;
  /// A connection that had been idle ended without a byte: the server's close crossed the request.
  bool stale = false;
};

class Connection {
 public:
  /// A good size for onReady()'s `scratch`.
  static constexpr std::size_t kScratchSize = std::size_t{256} * 1024;

  /// `idle` says that the socket was opened ahead of any request.
  Connection(Fd socket, bool idle, EventLoop& loop);

  /// A failure shows up later, in onReady().
  void send(Ticket ticket, const Request& request);

  /// Moves the exchange on, and returns its outcome if it is over. Never waits.
  std::optional<Outcome> onReady(std::uint32_t events, std::span<char> scratch);

  int fd() const { return socket_.get(); }
  bool busy() const { return busy_; }
  const Ticket& ticket() const { return ticket_; }

 private:
  void write();
  std::optional<Outcome> read(std::span<char> scratch);
  Outcome judgeReply() const;
  Outcome judgeLoss(int error) const;

  Fd socket_;
  const Request* request_ = nullptr;
  EventLoop& loop_;
  ReplyParser reply_;
  Ticket ticket_;
  std::size_t written_ = 0;
  int writeError_ = 0;
  bool busy_ = false;
  bool heard_ = false;
  bool wasIdle_;
  bool watchingWrites_ = false;
};

}  // namespace gort::load
