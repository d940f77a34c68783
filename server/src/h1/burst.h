// The busy part of an HTTP/1 connection's life: read, serve and write until no request is pending.
//
// A Burst holds all the buffers. It lives in a pooled block, and only while there is work.
#pragma once

#include <optional>

#include "burst_clock.h"
#include "exchange.h"
#include "h1/body_reader.h"
#include "h1/output.h"
#include "h1/reply_writer.h"
#include "h1/request_parser.h"

namespace gort::http::detail::h1 {

class Burst {
 public:
  enum class Outcome {
    kNothing,  ///< The wake-up brought no request.
    kServed,   ///< Every request has its reply, and more may follow.
    kEnded,    ///< No request will come, but earlier replies may still be on their way.
    kClosed,
    kForeign,  ///< The client speaks another protocol. See input().
  };

  Burst(ServerState& server, Transport& transport, Cutoff& cutoff, Roster::Entry& entry,
        RequestId& nextId) noexcept;
  ~Burst() { account_.close(); }

  /// For a connection that has had no request.
  struct First {
    Clock::time_point headBy;
    std::string_view foreign;  ///< How another protocol starts, if there is one.
  };
  /// Call it when the connection is readable. Waits.
  Outcome run(const std::optional<First>& first);
  std::string_view input() const noexcept { return parser_.input(); }
  const Arrival& arrival() const noexcept { return account_.arrival(); }

  /// Replies with the cause, reports it, and ends the connection. See Exchange::refuse. Waits.
  void refuse(const Refusal& refusal, bool hook = true);

  /// After run(): whether the client was too slow to take its replies.
  bool gaveUp() const noexcept { return output_.timedOut() || lingerFailed_; }

  /// When run() last looked at the clock.
  Clock::time_point now() const noexcept { return clock_.now(); }

 private:
  Outcome serveUnlessForeign(std::string_view foreign);
  Outcome serveRequests();
  void commit(std::size_t size) noexcept;
  bool readMoreHead();
  bool serve();
  void noteRequest(const Message& message) noexcept;
  bool clientMaySendMore() const noexcept;
  void finish(bool expectInput);

  const Carrier carrier_;
  Cutoff& cutoff_;
  RequestId& nextId_;
  bool lingerFailed_ = false;
  bool serving_ = false;
  std::optional<Clock::time_point> headBy_;
  BurstClock clock_;
  Account account_;
  Output output_;
  RequestParser parser_;
  BodyReader body_;
  ReplyWriter writer_;
};

}  // namespace gort::http::detail::h1
