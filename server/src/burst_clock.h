#pragma once

#include <gort/deadline.h>

#include <array>
#include <chrono>
#include <string_view>

namespace gort::http::detail {

/// `Sun, 06 Nov 1994 08:49:37 GMT`, padded to whole words.
using DateText = std::array<char, 32>;
inline constexpr std::size_t kDateSize = 29;

/// Unlike gmtime and strftime, takes no lock.
DateText formatDate(std::chrono::sys_seconds time) noexcept;

/// The time as of the last refresh(), which its user calls after anything that may have waited.
class BurstClock {
 public:
  void refresh() noexcept {
    now_ = Clock::now();
    if (now_ >= dateExpires_) refreshDate();
  }

  Clock::time_point now() const noexcept { return now_; }
  std::string_view date() const noexcept { return {date_.data(), kDateSize}; }

 private:
  void refreshDate() noexcept;

  Clock::time_point now_;
  Clock::time_point dateExpires_;
  DateText date_{};
};

}  // namespace gort::http::detail
