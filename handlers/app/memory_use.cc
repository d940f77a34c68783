#include "memory_use.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

namespace gort::app {

// Left alone, glibc raises both thresholds as it goes, until each arena keeps 64 MiB that the
// memory budget counts as free.
void returnLargeAllocations() noexcept {
  constexpr int kLarge = 1 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kLarge);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kLarge);
}

void keepArenasApart() noexcept {
  constexpr unsigned kArenas = 512;  // more than an experiment has threads
  if (std::getenv("MALLOC_ARENA_MAX") != nullptr) return;
  ::mallopt(M_ARENA_MAX,
            static_cast<int>(std::max(kArenas, 8 * std::thread::hardware_concurrency())));
}

}  // namespace gort::app
