#include "handshake_slot.h"

#include <gort/internal/section.h>
#include <gort/run.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace gort::tls::detail {
namespace {

// Locks, so that a handshake which others wait for runs at their level. Of the kind that nobody can
// overtake, or a burst of them would all run before the next echo.
constinit std::array<RwMutex, 256> slots;
constinit std::atomic<unsigned> arrivals{0};

}  // namespace

HandshakeSlot::HandshakeSlot(const Deadline& by) {
  if (!gort::detail::inGoroutine()) return;
  const unsigned count = std::min<unsigned>(procs(), slots.size());
  const unsigned first = arrivals.fetch_add(1, std::memory_order_relaxed) % count;
  for (unsigned i = 0; i < count && !held_; ++i) {
    held_ = std::unique_lock(slots[(first + i) % count], std::try_to_lock);
  }
  if (held_) return;
  error_ = slots[first].lock(by).error();
  if (!error_) held_ = std::unique_lock(slots[first], std::adopt_lock);
}

}  // namespace gort::tls::detail
