#pragma once

#include <gort/stats.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <semaphore>
#include <thread>

namespace gort::test {

/// Aborts, showing the scheduler's state, unless it is destroyed in time.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::seconds limit = std::chrono::seconds(60))
      : thread_([this, limit] {
          if (!done_.try_acquire_for(limit)) bark();
        }) {}
  ~Watchdog() { done_.release(); }

 private:
  [[noreturn]] static void bark() {
    ::alarm(5);  // a held goroutine may own the allocator or stderr
    const Snapshot now = snapshot();
    std::fprintf(stderr,
                 "watchdog: hung with %lu goroutines; queued by level:", now.stats.goroutines);
    for (const auto& level : now.levels) std::fprintf(stderr, " %zu", level.waiting);
    std::fprintf(stderr, "\n");
    for (const auto& p : now.procs) {
      std::fprintf(stderr, "  P%d %s M%d G%lu queued %zu timers %zu\n", p.id, p.state.data(),
                   p.thread, p.goroutine, p.queued, p.timers);
    }
    for (const auto& m : now.threads) {
      std::fprintf(stderr, "  M%d tid %d %s P%d G%lu\n", m.id, m.tid, m.state.data(), m.proc,
                   m.goroutine);
    }
    std::abort();
  }

  std::binary_semaphore done_{0};
  std::jthread thread_;
};

}  // namespace gort::test
