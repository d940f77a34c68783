// Whether sysmon may relax, and check Ps that make progress less often.
//
// Watching that closely costs a few percent of a flooded core. So it relaxes under heavy traffic
// or unbroken work, for as long as no G turns out to hog or to block. Otherwise time is to spare.
#pragma once

#include <gort/internal/nanos.h>

#include <algorithm>
#include <cstdint>

namespace gort::detail {

class Traffic {
 public:
  /// `dispatches` and `trouble` are running totals.
  constexpr void update(Nanos now, bool busy, std::uint64_t dispatches,
                        std::uint64_t trouble) noexcept {
    if (trouble != trouble_) waryUntil_ = now + kWaryFor;
    trouble_ = trouble;
    busyChecks_ = busy ? std::min(busyChecks_ + 1, kUnbrokenChecks) : 0;
    if (now - since_ >= kWindow) {
      heavy_ = static_cast<Nanos>(dispatches - dispatches_) * kHeavyGap >= now - since_;
      since_ = now;
      dispatches_ = dispatches;
    }
    relaxed_ = (heavy_ || busyChecks_ == kUnbrokenChecks) && now >= waryUntil_;
  }

  constexpr bool isRelaxed() const noexcept { return relaxed_; }

  /// When the traffic is next judged; kNever if it is light already.
  constexpr Nanos relaxedUntil() const noexcept { return heavy_ ? since_ + kWindow : kNever; }

 private:
  static constexpr Nanos kWindow = 20 * kMilli;
  static constexpr Nanos kHeavyGap = 400 * kMicro;  // between dispatches, on average
  static constexpr int kUnbrokenChecks = 16;
  static constexpr Nanos kWaryFor = 50 * kMilli;

  std::uint64_t dispatches_ = 0;
  std::uint64_t trouble_ = 0;
  Nanos since_ = 0;
  Nanos waryUntil_ = 0;
  int busyChecks_ = 0;  // in a row
  bool heavy_ = false;
  bool relaxed_ = false;
};

}  // namespace gort::detail
