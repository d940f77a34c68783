// Reads the rings that core/events.h fills.
#include <gort/run.h>
#include <gort/trace.h>

#include <algorithm>
#include <utility>

#include "core/events.h"

namespace gort {
namespace {

using detail::traceRings;
using TraceRing = detail::TraceRings::Ring;

void makeTraceRing(std::size_t index) {
  if (traceRings.all[index].load(std::memory_order_acquire) != nullptr) return;
  auto ring = std::make_unique<TraceRing>();
  TraceRing* none = nullptr;
  if (traceRings.all[index].compare_exchange_strong(none, ring.get())) std::ignore = ring.release();
}

}  // namespace

std::string_view TraceEvent::reason() const noexcept {
  return kind == Kind::kPark ? nameOf(static_cast<detail::WaitReason>(other)) : "";
}

struct Trace::State {
  std::array<std::uint64_t, kMaxProcs + 1> next{};  // of each ring
  std::vector<TraceEvent> early;                    // newer than the last take()
  std::uint64_t lost = 0;
};

Trace::Trace() : state_(std::make_unique<State>()) {
  for (std::size_t index = procs() + 1; index-- > 0;) makeTraceRing(index);
  for (std::size_t index = 0; index < traceRings.all.size(); ++index) {
    if (const TraceRing* ring = traceRings.all[index].load()) state_->next[index] = ring->count();
  }
  ++traceRings.readers;
}

Trace::~Trace() { --traceRings.readers; }

std::vector<TraceEvent> Trace::take() {
  // Whatever caused an event that is older than this has been published, in whichever ring.
  const Clock::time_point cutoff = Clock::now();
  std::vector<TraceEvent> events = std::exchange(state_->early, {});
  for (std::size_t index = 0; index < traceRings.all.size(); ++index) {
    const TraceRing* ring = traceRings.all[index].load(std::memory_order_acquire);
    if (ring == nullptr) continue;
    const auto sorted = std::ssize(events);
    state_->lost += ring->read(state_->next[index], events);
    const auto fresh = events.begin() + sorted;
    if (index == detail::TraceRings::kShared) {
      std::ranges::stable_sort(fresh, events.end(), {}, &TraceEvent::time);
      for (auto at = fresh; at != events.end(); ++at) makeTraceRing(at->proc + 1);  // a new P
    }
    std::ranges::inplace_merge(events, fresh, {}, &TraceEvent::time);
  }
  const auto end = std::ranges::upper_bound(events, cutoff, {}, &TraceEvent::time);
  state_->early.assign(end, events.end());
  events.erase(end, events.end());
  return events;
}

std::uint64_t Trace::lost() const noexcept { return state_->lost; }

}  // namespace gort
