// When a request's first bytes reached the socket, and how they came to be read.
//
// Not chosen: the kernel's timestamp for every read, which costs a twentieth of an echo. Under load
// the polls are so close together that they tell the time well enough.
#pragma once

#include <gort/internal/clock.h>
#include <gort/internal/slow_request.h>
#include <gort/net.h>

namespace gort::http::detail {

struct Arrival {
  Nanos at = 0;
  Nanos noticed = 0;  ///< Until then it was in `before`, and from then on queued.
  Nanos ran = 0;
  Phase before = Phase::kPoll;
};

/// Around the read that follows a wait for requests.
class ArrivalWatch {
 public:
  /// Which bytes matter: the first, which woke the goroutine, or any that came while it was queued.
  enum class Of : bool { kFirstBytes, kLastBytes };

  /// Before the wait.
  static void reset() noexcept { gort::detail::takeWakeUp(); }

  /// `unpolled` is what the bytes have waited for if they were there without a wake-up.
  ArrivalWatch(net::Conn& socket, Of of, Phase unpolled) noexcept : socket_(socket), of_(of) {
    const auto [readyAt, polledAt, ranAt] = gort::detail::takeWakeUp();
    if (polledAt == 0) {
      const Nanos now = gort::detail::nanotime();
      arrival_ = {now, now, now, unpolled};
    } else {
      arrival_ = {readyAt != 0 ? readyAt : polledAt, polledAt, ranAt, Phase::kPoll};
    }
    asked_ = polledAt == 0 || readyAt == 0 ||
             (of == Of::kLastBytes && ranAt - readyAt > 2 * gort::detail::kPollError);
    if (asked_) socket.askForArrival();
  }

  Nanos ran() const noexcept { return arrival_.ran; }

  /// After the read, whatever it has brought.
  Arrival finish() noexcept {
    if (const auto stamp = asked_ ? socket_.takeArrival() : std::nullopt) {
      const Nanos latest = of_ == Of::kFirstBytes ? arrival_.noticed : arrival_.ran;
      arrival_.at = std::min(gort::detail::toNanos(*stamp), latest);
      arrival_.noticed = std::max(arrival_.noticed, arrival_.at);
    }
    return arrival_;
  }

 private:
  net::Conn& socket_;
  const Of of_;
  bool asked_;
  Arrival arrival_;
};

}  // namespace gort::http::detail
