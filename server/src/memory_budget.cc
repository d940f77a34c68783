#include <gort/internal/memory_budget.h>

#include <limits>
#include <string>

#include "block_pool.h"
#include "exchange.h"

namespace gort::http::detail {

MemoryBudget& MemoryBudget::unlimited() noexcept {
  static constinit MemoryBudget budget(std::numeric_limits<std::size_t>::max());
  return budget;
}

Reservation::Reservation(const Request& request) noexcept
    : budget_(request.exchange_.carrier().server.memory),
      beside_(request.head().size() + request.exchange_.bodyInMemory()) {}

void Reservation::requireRoom(std::size_t bytes, std::size_t used) const {
  const std::size_t limit = budget_.limit();
  const bool never = counted(beside_) + counted(bytes) > limit;
  if (!never && counted(bytes) - counted(size_) <= limit - used) return;
  const std::string budget = "the memory budget of " + std::to_string(limit) + " bytes";
  if (never) throw Error(413, "the request needs more than " + budget);
  throw Error(503, "other requests are using " + budget);
}

void Reservation::take(std::size_t bytes) {
  std::size_t used = budget_.used();
  do {
    requireRoom(bytes, used);
  } while (!budget_.used_.compare_exchange_weak(used, used + counted(bytes) - counted(size_),
                                                std::memory_order_relaxed));
  trimPool();
}

void Reservation::trimPool() const noexcept { trimLargeBlocks(budget_.limit() - budget_.used()); }

}  // namespace gort::http::detail
