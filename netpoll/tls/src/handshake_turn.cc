#include "handshake_turn.h"

#include <gort/internal/section.h>
#include <gort/run.h>
#include <gort/sync.h>

#include <atomic>

namespace gort::tls::detail {
namespace {

Semaphore freeTurns(0);
constinit std::atomic<int> turnsInAll{0};

// The number of Ps may have grown. If it has shrunk, turns are dropped as they come back.
void followProcs() noexcept {
  const int wanted = procs();
  int had = turnsInAll.load();
  if (had < wanted && turnsInAll.compare_exchange_strong(had, wanted)) {
    freeTurns.release(wanted - had);
  }
}

}  // namespace

HandshakeTurn::HandshakeTurn(const Deadline& by) {
  if (!gort::detail::inGoroutine()) return;
  followProcs();
  error_ = freeTurns.acquire(by).error();
  taken_ = !error_;
}

HandshakeTurn::~HandshakeTurn() {
  if (!taken_) return;
  int had = turnsInAll.load();
  if (had <= procs() || !turnsInAll.compare_exchange_strong(had, had - 1)) freeTurns.release();
}

}  // namespace gort::tls::detail
