#include "recorder.h"

#include <algorithm>
#include <utility>

#include "spin_guard.h"

namespace gort::http::detail {

using gort::detail::kSecond;

// With a margin, or while a queue grows every request would be the slowest yet.
void Recorder::Share::raiseBar(Nanos total, Nanos now) noexcept {
  if (now >= secondEnds_.load(std::memory_order_relaxed)) {
    secondEnds_.store(now + kSecond, std::memory_order_relaxed);
    slowest_ = {};
  }
  *std::ranges::min_element(slowest_) = total;
  const Nanos least = std::ranges::min(slowest_);
  bar_.store(least + least / 8, std::memory_order_relaxed);
}

std::size_t Recorder::leastWorthKeeping(Nanos now) const noexcept {
  const auto rank = [now](const Summary& kept) {
    const Nanos age = std::max<Nanos>(now - kept.end, 0);
    return std::pair(kept.share->slots_,
                     static_cast<double>(age + kSecond) / static_cast<double>(kept.total));
  };
  return std::ranges::max_element(summaries_, {}, rank) - summaries_.begin();
}

void Recorder::keep(const SlowRequest& request, Share& share) noexcept {
  const Breakdown& time = request.time;
  const SpinGuard held(lock_);
  share.raiseBar(time.total(), time.to);
  std::size_t slot = soFar();
  if (slot >= kSlots) {
    slot = leastWorthKeeping(time.to);
    --summaries_[slot].share->slots_;
  }
  ++share.slots_;
  summaries_[slot] = {&share, time.total(), time.to};
  std::construct_at(&slots_[slot].request, request);
  soFar_.store(soFar() + 1, std::memory_order_relaxed);
}

std::vector<SlowRequest> Recorder::read() const {
  std::vector<SlowRequest> all(std::min<std::size_t>(soFar(), kSlots));
  for (std::size_t slot = 0; slot < all.size(); ++slot) {
    const SpinGuard held(lock_);
    all[slot] = slots_[slot].request;
  }
  return all;
}

}  // namespace gort::http::detail
