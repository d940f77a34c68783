#include "handshake_turn.h"

#include <gort/internal/section.h>
#include <gort/run.h>

#include <array>
#include <atomic>

namespace gort::tls::detail {
namespace {

// Mutexes, so that a handshake which others wait for runs at their level.
constinit std::array<Mutex, kMaxProcs> turns;
constinit std::atomic<unsigned> arrivals{0};

}  // namespace

HandshakeTurn::HandshakeTurn(const Deadline& by) {
  if (!gort::detail::inGoroutine()) return;
  const unsigned count = procs();
  const unsigned first = arrivals.fetch_add(1, std::memory_order_relaxed) % count;
  for (unsigned i = 0; i < count && !held_; ++i) {
    held_ = std::unique_lock(turns[(first + i) % count], std::try_to_lock);
  }
  if (held_) return;
  error_ = turns[first].lock(by).error();
  if (!error_) held_ = std::unique_lock(turns[first], std::adopt_lock);
}

}  // namespace gort::tls::detail
