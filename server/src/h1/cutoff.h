// Which reply is a connection's last, once the server is stopping.
//
// Not chosen: the next one, which would drop the requests that are pipelined behind it. Nor the
// first with no input behind it, which a busy client can put off for ever.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "transport.h"

namespace gort::http::detail::h1 {

class Cutoff {
 public:
  Cutoff(const std::atomic<bool>& stopping, const Transport& transport) noexcept
      : stopping_(stopping), transport_(transport) {}

  void countRead(std::size_t bytes) noexcept { read_ += bytes; }

  bool stopping() const noexcept { return stopping_.load(std::memory_order_relaxed); }

  /// While stopping(): whether to end with the current request, beyond which `surplus` bytes have
  /// been read.
  bool reached(std::size_t surplus) noexcept {
    const std::size_t unread = transport_.unreadAtMost();
    if (end_ == kUnset) end_ = read_ + unread;
    return surplus + unread == 0 || read_ - surplus >= end_;
  }

 private:
  static constexpr std::uint64_t kUnset = std::numeric_limits<std::uint64_t>::max();

  const std::atomic<bool>& stopping_;
  const Transport& transport_;
  std::uint64_t read_ = 0;
  std::uint64_t end_ = kUnset;  // of the input that had come when the stop was first seen
};

}  // namespace gort::http::detail::h1
