#include "trace/recorder.h"

#include <gort/run.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/futex.h"
#include "trace/ring.h"

namespace gort {
namespace {

// 1.25 MiB, which a P that serves HTTP flat out fills in a tenth of a second.
using TraceRing = detail::EventRing<32'768>;

// Ring n + 1 is P n's. Readers make them, since a writer may not allocate, and nobody frees them.
constexpr std::size_t kSharedRing = 0;
constinit std::array<std::atomic<TraceRing*>, kMaxProcs + 1> traceRings{};
constinit detail::Lock sharedRingLock;

void makeTraceRing(std::size_t index) {
  if (traceRings[index].load(std::memory_order_acquire) != nullptr) return;
  auto ring = std::make_unique<TraceRing>();
  TraceRing* none = nullptr;
  if (traceRings[index].compare_exchange_strong(none, ring.get())) std::ignore = ring.release();
}

}  // namespace

void detail::record(const TraceEvent& event) noexcept {
  if (event.proc >= 0) {
    if (TraceRing* ring = traceRings[event.proc + 1].load(std::memory_order_acquire)) {
      return ring->push(event);
    }
  }
  const std::lock_guard held(sharedRingLock);
  if (TraceRing* shared = traceRings[kSharedRing].load(std::memory_order_acquire)) {
    shared->push(event);
  }
}

struct Trace::State {
  std::array<std::uint64_t, kMaxProcs + 1> next{};  // of each ring
  std::vector<TraceEvent> early;                    // newer than the last take()
  std::uint64_t lost = 0;
};

Trace::Trace() : state_(std::make_unique<State>()) {
  for (std::size_t index = procs() + 1; index-- > 0;) makeTraceRing(index);
  for (std::size_t index = 0; index < traceRings.size(); ++index) {
    if (const TraceRing* ring = traceRings[index].load()) state_->next[index] = ring->count();
  }
  ++detail::liveTraces;
}

Trace::~Trace() { --detail::liveTraces; }

std::vector<TraceEvent> Trace::take() {
  // Whatever caused an event that is older than this has been published, in whichever ring.
  const Clock::time_point cutoff = Clock::now();
  std::vector<TraceEvent> events = std::exchange(state_->early, {});
  for (std::size_t index = 0; index < traceRings.size(); ++index) {
    const TraceRing* ring = traceRings[index].load(std::memory_order_acquire);
    if (ring == nullptr) continue;
    const auto sorted = std::ssize(events);
    state_->lost += ring->read(state_->next[index], events);
    const auto fresh = events.begin() + sorted;
    if (index == kSharedRing) {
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
