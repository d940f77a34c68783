#pragma once

#include <gort/deadline.h>
#include <gort/internal/http_date.h>

#include <string_view>

namespace gort::http::detail {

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
