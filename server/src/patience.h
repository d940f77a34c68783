// ServerOptions::minRate, for a body that is being read.
#pragma once

#include <algorithm>

#include "server_state.h"

namespace gort::http::detail {

/// It runs only while a read waits, so a slow handler spends none.
class Patience {
 public:
  /// See RouteOptions::mayPause.
  void lift() noexcept { lifted_ = true; }
  bool isLifted() const noexcept { return lifted_; }
  void count(std::uint64_t bytes) noexcept { owed_ -= std::min(owed_, bytes); }

  /// Returns `wait(deadline)`, with `by` brought forward to when the client is too slow.
  auto spendOn(const ServerState& server, const Deadline& by, auto wait) {
    const gort::detail::ParkedOn parked(Phase::kRequest);
    if (lifted_) return wait(by);
    if (owed_ == 0) {
      owed_ = server.leastProgress;
      left_ = server.options.ioTimeout;
    }
    const auto began = Clock::now();
    auto result = wait(Deadline(std::min(began + left_, by.at()), by.stopToken()));
    left_ -= Clock::now() - began;
    return result;
  }
  bool isLost() const noexcept { return owed_ > 0 && left_ <= Clock::duration::zero(); }

 private:
  std::uint64_t owed_ = 0;  // must come within left_
  Clock::duration left_{};
  bool lifted_ = false;
};

}  // namespace gort::http::detail
