// The busy part of a connection's life: read, handle and write until no request is pending.
//
// An Exchange holds all the buffers. It lives in a pooled block, and only while there is work.
#pragma once

#include <gort/http.h>

#include <optional>

#include "burst_clock.h"
#include "output.h"
#include "reply_writer.h"
#include "request_parser.h"
#include "request_timer.h"
#include "server_state.h"

namespace gort::http::detail {

class Exchange {
 public:
  enum class Outcome {
    kNothing,  ///< The wake-up brought no request.
    kServed,   ///< Every request has its reply, and more may follow.
    kEnded,    ///< No request will come, but earlier replies may still be on their way.
    kClosed,
  };

  Exchange(ServerState& server, Transport& transport, Cutoff& cutoff,
           Roster::Entry& entry) noexcept;

  /// Call it when the connection is readable. `firstHeadBy`, if set, is the deadline of the first
  /// request's head. Waits.
  Outcome run(std::optional<Clock::time_point> firstHeadBy);

  /// Replies with the cause, reports it, and ends the connection. Waits.
  void refuse(const Refusal& refusal, Problem::Source source = Problem::Source::kClient);

  /// See Response.
  Stream upgrade(std::string_view protocol);

  /// After run(): whether the client was too slow to take its replies.
  bool gaveUp() const noexcept { return output_.timedOut() || lingerFailed_; }

  /// When run() last looked at the clock.
  Clock::time_point now() const noexcept { return clock_.now(); }

 private:
  Outcome serveRequests();
  void commit(std::size_t size) noexcept;
  bool readMore(RequestParser::Step step);
  void noteRequest(const Message& message) noexcept;
  void handle();
  void callHandler(const Route& route);
  void logAccess(const Message& message, std::string_view version, Clock::time_point since);
  bool clientMaySendMore() const noexcept;
  void finish(bool expectInput);

  ServerState& server_;
  Transport& transport_;
  Cutoff& cutoff_;
  Roster::Entry& entry_;
  bool lingerFailed_ = false;
  std::optional<Clock::time_point> headBy_;
  std::size_t bodyOwed_ = 0;  // must come by bodyBy_
  Clock::time_point bodyBy_;
  Clock::duration queued_{};  // for a P, before the last read
  BurstClock clock_;
  Output output_;
  ReplyWriter writer_;
  RequestParser parser_;
  RequestTimer timer_;
};

}  // namespace gort::http::detail
