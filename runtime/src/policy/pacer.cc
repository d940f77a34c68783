#include "policy/pacer.h"

#include <numeric>

namespace gort::detail {
namespace {

Nanos scale(Nanos time, Nanos top, Nanos bottom) noexcept {
  return static_cast<Nanos>(static_cast<double>(time) * static_cast<double>(top) /
                            static_cast<double>(bottom));
}

}  // namespace

// What is decided now holds for a step, so that much is left as well.
Nanos Pacer::limitOf(Level level) const noexcept {
  const auto reserve = static_cast<Nanos>(static_cast<double>(quota_.time) * reserve_);
  return quota_.time - reserve * level / kLastLevel - stepOfAll();
}

// Use is taken to have been even since the last call.
void Pacer::record(Nanos now, Nanos used) noexcept {
  const Nanos elapsed = now - now_;
  const Nanos fresh = used - used_;
  if (elapsed <= 0) return;
  const Nanos length = slotLength();
  const Nanos last = now / length;
  for (Nanos slot = std::max(now_ / length, last - kSlots + 1); slot <= last; ++slot) {
    Nanos& use = slots_[slot % kSlots];
    if (slot != now_ / length) use = 0;
    const Nanos overlap = std::min(now, (slot + 1) * length) - std::max(now_, slot * length);
    use += scale(fresh, overlap, elapsed);
  }
  const Nanos earned = scale(elapsed, limitOf(kLastLevel), quota_.period);
  lead_ = std::clamp(lead_ + fresh - earned, -2 * stepOfAll(), 2 * stepOfAll());
  now_ = now;
  used_ = used;
}

Pacer::Pause Pacer::decide(Nanos now, Nanos used, const Slices& slices) noexcept {
  record(now, used);
  const Nanos lately = std::reduce(slots_.begin(), slots_.end());
  const Level spread = std::max(slices.levelOf(quota_.time / 2), 1);
  Level first = 1;
  while (first < kLevels && lately < limitOf(first) && (first < spread || lead_ <= 0)) ++first;
  pausedSince_ = first == kLevels || used < freeUntil_ ? kNever : std::min(pausedSince_, now);
  if (pausedSince_ != kNever && now - pausedSince_ >= quota_.period) {
    const bool inVain = lately >= quota_.time - stepOfAll() / 2;
    freeUntil_ = used + (inVain ? quota_.time / 2 : stepOfAll());
    pausedSince_ = kNever;
  }
  if (used < freeUntil_) return {};
  // Until a whole step has been earned: each pause costs a preemption and two wake-ups.
  const Nanos even = scale(lead_ + stepOfAll() / 2, quota_.period, limitOf(kLastLevel));
  return {after(first - 1), now + std::max(first < spread ? 0 : even, slotLength())};
}

void Pacer::learn(bool throttled) noexcept {
  reserve_ = std::clamp(throttled ? reserve_ * 1.5 : reserve_ * 0.95, kLeastReserve, kMostReserve);
}

}  // namespace gort::detail
