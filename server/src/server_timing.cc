#include "server_timing.h"

#include <algorithm>
#include <charconv>

#include "account.h"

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

std::string_view formatServerTiming(const Account& account, TimingText& text) noexcept {
  using enum Phase;
  char* end = text.data();
  const auto add = [&](std::string_view name, Nanos time) {
    end = std::ranges::copy(name, end).out;
    const double milliseconds = static_cast<double>(time) / 1e6;
    end = std::to_chars(end, text.end(), milliseconds, std::chars_format::fixed, 3).ptr;
  };
  if (Breakdown time; account.breakDownSoFar(time)) {
    const PhaseTimes& times = time.times;
    add("queued;dur=", times[kQueued]);
    add(", running;dur=", times[kRunning]);
    add(", preempted;dur=", times[kPreempted]);
    add(", blocked;dur=", times[kBlocked]);
    add(", parked;dur=", times.sum(kRequest, kSelect));
    add(", lock;dur=", times.sum(kThreadLock, kMutex));
    add(", accept;dur=", times[kAccept]);
    add(", poll;dur=", times[kPoll]);
    add(", pipeline;dur=", times[kPipeline]);
    add(", off_cpu;dur=", times[kOffCpu]);
    add(", throttled;dur=", times[kThrottled]);
    add(", total;dur=", time.total());
    *end++ = ',', *end++ = ' ';
  }
  end = std::ranges::copy(std::string_view("id;desc="), end).out;
  return {text.data(), std::ranges::copy(idText(account.id()), end).out};
}

}  // namespace gort::http::detail
