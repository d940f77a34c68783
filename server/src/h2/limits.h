// What one HTTP/2 connection may ask for. docs/http2.md states these.
#pragma once

#include <gort/deadline.h>

#include <algorithm>
#include <cstddef>

namespace gort::http::detail::h2 {

/// Open streams, and also handlers: one that has been reset counts until it has ended.
inline constexpr std::size_t kMostStreams = 256;

/// Of a body that nobody has asked for yet. It is within what the memory budget leaves uncounted.
inline constexpr std::size_t kFirstWindow = (std::size_t{64} << 10) - 1;
/// Once a handler has taken half of that, for so many streams at a time.
inline constexpr std::size_t kWideWindow = std::size_t{1} << 20;
inline constexpr std::size_t kMostWideStreams = 16;
/// This one is given back as bytes come, so that a stalled stream holds none of it.
inline constexpr std::size_t kConnectionWindow = kWideWindow * kMostWideStreams;

/// Frames that wait for a client which does not read.
inline constexpr std::size_t kMostQueuedFrames = 4096;

/// How much a client may send of something that is work for us, and no request.
class Allowance {
 public:
  constexpr Allowance(double most, double perSecond) noexcept
      : most_(most), perSecond_(perSecond), left_(most) {}

  void earn(double more) noexcept { left_ = std::min(left_ + more, most_); }
  /// False if it is used up.
  bool spend(Clock::time_point now) noexcept {
    earn(std::chrono::duration<double>(now - since_).count() * perSecond_);
    since_ = now;
    return --left_ >= 0;
  }

 private:
  double most_;
  double perSecond_;
  double left_;
  Clock::time_point since_;
};

/// Whichever side sends them. Each whole reply earns one more.
inline constexpr Allowance kResets(2'000, 500);
/// Every frame but a request's HEADERS and DATA that is not empty. Each of those, and each DATA of
/// ours, earns a few more: a client may answer it with two window updates and a ping.
inline constexpr Allowance kControlFrames(10'000, 1'000);
inline constexpr double kControlFramesEarned = 4;
/// Beside those, with no bound on what is saved up. Go's client sends two for every 4 KiB that its
/// caller reads, which may be long after we have sent them.
inline constexpr std::size_t kBytesPerWindowUpdate = 256;

}  // namespace gort::http::detail::h2
