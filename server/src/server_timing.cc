#include "server_timing.h"

#include <gort/internal/section.h>

#include <algorithm>
#include <charconv>

namespace gort::http::detail {

bool asksForTiming(const Request& request) noexcept {
  constexpr std::string_view kAsk = "timing=1";
  for (std::string_view rest = request.query(); !rest.empty();) {
    const std::string_view pair = rest.substr(0, rest.find('&'));
    if (pair == kAsk) return true;
    rest.remove_prefix(std::min(pair.size() + 1, rest.size()));
  }
  return request.header("Server-Timing").has_value();
}

const void* ServerTiming::caller() noexcept {
  return gort::detail::Section(gort::detail::MayMove::kNo).g();
}

std::string_view ServerTiming::value() noexcept {
  if (caller() != owner_) return {};
  const UsageMeter::Times times = meter_.times();
  char* end = text_.data();
  const auto add = [&](std::string_view name, std::chrono::duration<double, std::milli> time) {
    end = std::ranges::copy(name, end).out;
    end = std::to_chars(end, text_.end(), time.count(), std::chars_format::fixed, 3).ptr;
  };
  add("queued;dur=", queuedBefore_ + times.queued);
  add(", running;dur=", times.running);
  add(", preempted;dur=", times.preempted);
  add(", blocked;dur=", times.blocked);
  add(", parked;dur=", times.parked);
  return {text_.data(), end};
}

}  // namespace gort::http::detail
