// A request's time, from its first byte in to its last byte out, for the route's histogram, the
// flight recorder and Server-Timing.
//
// Over HTTP/1 one serves a connection's requests in turn. Those that came in one read for one quick
// route, and so leave in one write, share it and cost one reading of the clock.
#pragma once

#include <gort/internal/slow_request.h>

#include "arrival.h"
#include "message.h"
#include "server_state.h"

namespace gort::http::detail {

/// For the goroutine that serves the request, unless a call says otherwise.
class Account {
 public:
  explicit Account(ServerState& server) noexcept : server_(server) {}
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;

  /// From `ran` on, the goroutine works for a request. close() must follow.
  void open(Nanos ran) noexcept {
    sheet_.begin(Phase::kRunning, ran);
    sheet_.link();
    isOpen_ = true;
    endedAt_ = 0;
  }
  void setArrival(const Arrival& arrival) noexcept { lastInputAt_ = (arrival_ = arrival).at; }
  const Arrival& arrival() const noexcept { return arrival_; }
  /// The next request may have come that late.
  void noteInput(Clock::time_point at) noexcept { lastInputAt_ = gort::detail::toNanos(at); }
  /// Closes it if it has a request, and sees that it is open for the next.
  void turnOver() noexcept;

  /// The head is in, and has been since `readAt`.
  void start(RouteTimes& route, RequestId id, Clock::time_point readAt, bool quick) noexcept {
    const Nanos since = gort::detail::toNanos(readAt);
    if (name_.count == 0 || !quick || &route != route_ || since != since_ || endedAt_ != 0) {
      if (name_.count > 0 || !isOpen_) turnOver();
      route_ = &route;
      since_ = since;
      setLabel(route.label());
    }
    ++name_.count;
    lastId_ = id;
  }
  /// The route's histogram counts from here.
  void noteBodyEnd(Clock::time_point at) noexcept { since_ = gort::detail::toNanos(at); }

  /// The reply's last byte has been written, or never will be. From whoever has the reply.
  void noteLastByte(bool failed) noexcept;
  /// The rest is up to another goroutine, and counts as that phase. From whoever has the reply.
  void handOver(Phase phase) noexcept;
  struct Outcome {
    int status;
    bool cut;
  };
  /// The handler has returned.
  void describe(const Message& message, const Route& route, Outcome reply, bool quick) noexcept;

  /// With no time, the request has ended at the goroutine's last write. After handOver(), any
  /// goroutine may call it. Waits.
  void close(Nanos end = 0) noexcept;

  RequestId id() const noexcept { return lastId_; }
  /// Up to now. False for another goroutine, which cannot tell. Waits.
  bool breakDownSoFar(Breakdown& into) const noexcept;

 private:
  bool wantsDetail(Nanos end) const noexcept {
    return server_.workSamples.isOn() || route_->share().admits(end - arrival_.at, end);
  }
  void leaveGoroutine(Nanos now) noexcept;
  void review(Nanos end) noexcept;
  void record(Nanos end) const;

  ServerState& server_;
  RouteTimes* route_ = nullptr;
  RequestId lastId_ = 0;
  Nanos since_ = 0;
  Nanos endedAt_ = 0;
  Nanos lastInputAt_ = 0;
  bool isOpen_ = false;
  Arrival arrival_;
  RequestName name_;  // its count is that of the requests that have started
  gort::detail::Timesheet sheet_;
};

}  // namespace gort::http::detail
