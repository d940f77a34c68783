// The Server-Timing header: where a request's time went, up to the head of its reply.
#pragma once

#include <gort/http.h>

#include <array>

namespace gort::http::detail {

bool asksForTiming(const Request& request) noexcept;

/// Lives in the connection's goroutine, from before the handler starts.
class ServerTiming {
 public:
  /// `queuedBefore` is how long the goroutine waited for a P before it could read the request.
  explicit ServerTiming(Clock::duration queuedBefore) : queuedBefore_(queuedBefore) {}

  /// The header's value as of now, valid until the next call. Empty in any other goroutine, which
  /// cannot read the meter. Allocates nothing.
  std::string_view value() noexcept;

 private:
  static const void* caller() noexcept;

  const void* owner_ = caller();
  Clock::duration queuedBefore_;
  UsageMeter meter_;
  std::array<char, 192> text_;
};

}  // namespace gort::http::detail
