// What the flight recorder keeps of a request. It has a fixed size, and owns nothing.
#pragma once

#include <gort/internal/recent_runs.h>
#include <gort/internal/timesheet.h>

#include <array>
#include <span>
#include <string_view>

namespace gort::http::detail {

using gort::detail::Nanos;
using gort::detail::Phase;
using gort::detail::PhaseTimes;
using gort::detail::Runs;

/// Up to kMost items in place. What does not fit is dropped, and the room stays untouched.
template <class Item, std::size_t kMost>
class Few {
 public:
  Few() noexcept {}  // NOLINT: see above

  std::span<Item> all() noexcept { return {items_.data(), size_}; }
  std::span<const Item> all() const noexcept { return {items_.data(), size_}; }
  bool full() const noexcept { return size_ == kMost; }
  void clear() noexcept { size_ = 0; }
  void add(const Item& item) noexcept {
    if (!full()) items_[size_++] = item;
  }

  std::string_view text() const noexcept { return {items_.data(), size_}; }
  void setText(std::string_view text) noexcept {
    size_ = static_cast<std::uint32_t>(text.copy(items_.data(), kMost));
  }

 private:
  std::uint32_t size_ = 0;
  union {
    std::array<Item, kMost> items_;
  };
};

using RequestId = std::uint64_t;

constexpr std::array<char, 16> idText(RequestId id) noexcept {
  std::array<char, 16> text{};
  for (std::size_t i = text.size(); i-- > 0; id >>= 4) text[i] = "0123456789abcdef"[id & 15];
  return text;
}

/// Which request it was. Nothing in it is secret.
struct RequestName {
  RequestId id = 0;
  /// It stands for so many, with the ids that follow: they came in one read and left in one write.
  std::uint32_t count = 0;
  std::uint16_t status = 0;
  bool cut = false;
  Label route;
  std::string_view version;  ///< A literal.
  Few<char, 20> method;
  Few<char, 55> traceparent;
  Few<char, 200> path;  ///< Not decoded. Empty for RouteOptions::secretPath.
};

/// Where a request's time went, from its first byte in to its last byte out.
struct Breakdown {
  Nanos from = 0;
  Nanos to = 0;
  PhaseTimes times;  ///< They add up to that.
  Few<gort::detail::Timesheet::Span, 2 * (gort::detail::Timesheet::kSpans + 2)> spans;

  /// What the Ps ran while it waited for one.
  struct Instead {
    Label route;
    std::uint32_t goroutines;  ///< Or runs, where those were short.
    Nanos time;                ///< Their part of the wait, as an average over the Ps.
  };
  Few<Instead, 8> instead;  ///< The largest first.

  Nanos total() const noexcept { return to - from; }
  Nanos waitForP() const noexcept { return times.sum(Phase::kAccept, Phase::kPreempted); }
};

struct SlowRequest {
  RequestName name;
  std::uint64_t goroutine = 0;
  Breakdown time;
  Few<Runs, 96> around;  ///< From a little before it. Bundled as far as they need to be to fit.
};

/// One of the requests of every size that are sampled while somebody watches.
struct WorkSample {
  Nanos at;  ///< Its end.
  Nanos work;
  Nanos total;
  Label route;
};

/// As /debug/requests and Server-Timing call it.
std::string_view nameOf(Phase phase) noexcept;

}  // namespace gort::http::detail
