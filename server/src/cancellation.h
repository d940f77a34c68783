// A request's stop token, and the goroutines that trigger it: one waits for the timeout, and one
// for the client to go. Neither needs the handler to make a call, so both work while it computes.
//
// Not chosen: doing that in the timer's or the netpoller's callback. A stop runs the user's
// callbacks, and a timeout the user's error hook.
#pragma once

#include <gort/sync.h>

#include <stop_token>

#include "carrier.h"
#include "server_state.h"

namespace gort::http::detail {

class Cancellation {
 public:
  explicit Cancellation(ServerState& server) : server_(server) {}
  /// The request is over, which stops its token too. Waits.
  ~Cancellation() {
    endWatches();
    cancel();
  }
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;

  std::stop_token token() const noexcept { return signal_.get_token(); }
  void cancel() noexcept { signal_.request_stop(); }

  /// Calls `expire` at that time, unless the watches have ended.
  Result<> watchTime(Clock::time_point at, auto expire) noexcept {
    return start([this, at, expire] {
      if (sleep({at, ended_.get_token()})) expire();
    });
  }

  /// Later calls do nothing.
  void watchClient(ReplySink& sink) noexcept {
    if (watchesClient_.exchange(true)) return;
    // Without a goroutine to spare, the client just goes unwatched.
    (void)start([this, &sink] {
      (void)sink.awaitGone(ended_.get_token());
      if (!ended_.stop_requested()) cancel();
    });
  }

  /// Waits, for an `expire` that has begun.
  void endWatches() {
    ended_.request_stop();
    watches_.wait();
  }

 private:
  Result<> start(auto watch) noexcept {
    watches_.add(1);
    const Result<> started = server_.spawn([this, watch] {
      beginJob();  // the handler may have computed for long
      watch();
      watches_.done();
    });
    if (!started) watches_.done();
    return started;
  }

  ServerState& server_;
  std::stop_source signal_;
  std::stop_source ended_;
  std::atomic<bool> watchesClient_{false};
  WaitGroup watches_;
};

}  // namespace gort::http::detail
