#include "schedtrace.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

namespace gort::app {

std::string schedTraceLine(std::chrono::milliseconds sinceStart, const Snapshot& now) {
  const auto threads = [&now](std::string_view state) {
    return std::ranges::count(now.threads, state, &Snapshot::Thread::state);
  };
  std::vector<std::size_t> queues;
  queues.reserve(now.procs.size());
  for (const Snapshot::Proc& p : now.procs) queues.push_back(p.queued);
  std::array<std::size_t, kLevels> levels{};
  std::ranges::transform(now.levels, levels.begin(), &Snapshot::Level::waiting);
  return fmt::format(
      "SCHED {}ms: gomaxprocs={} idleprocs={} threads={} spinningthreads={} idlethreads={} "
      "runqueue={} [{}] levels=[{}] held={} blocked={} goroutines={}",
      sinceStart.count(), now.procs.size(),
      std::ranges::count(now.procs, "idle", &Snapshot::Proc::state), now.threads.size(),
      threads("spinning"), threads("idle") + threads("polling"), now.globalQueue,
      fmt::join(queues, " "), fmt::join(levels, " "), threads("held"), now.states.blocked,
      now.stats.goroutines);
}

}  // namespace gort::app
