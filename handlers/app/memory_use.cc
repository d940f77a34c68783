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
  // Each preempted handler has an arena of its own, whose top malloc_trim leaves alone.
  ::mallopt(M_TRIM_THRESHOLD, 128 << 10);
  ::mallopt(M_TOP_PAD, 32 << 10);
}

void returnFreeMemory() noexcept { ::malloc_trim(0); }

void keepArenasApart() noexcept {
  constexpr unsigned kArenas = 512;  // more than an experiment has threads
  if (std::getenv("MALLOC_ARENA_MAX") != nullptr) return;
  ::mallopt(M_ARENA_MAX,
            static_cast<int>(std::max(kArenas, 8 * std::thread::hardware_concurrency())));
}

}  // namespace gort::app
