// Two endless loops that call nothing share one P evenly, and main still wakes on time.
#include <gort/runtime.h>

#include <array>
#include <atomic>
#include <iostream>

using namespace std::chrono_literals;

namespace {

// Not on main's stack: the loops outlive it.
std::array<std::atomic<std::uint64_t>, 2> counts;

void countForEver(std::atomic<std::uint64_t>& count) {
  // pure() vouches that this only computes, so a signal may switch it out at any instruction.
  gort::pure([&] {
    for (std::uint64_t n = 1;; ++n) count.store(n, std::memory_order_relaxed);
  });
}

}  // namespace

int main() {
  gort::run({.procs = 1, .exitGrace = 0s}, [] {
    for (auto& count : counts) gort::go([&count] { countForEver(count); });
    gort::sleep(150ms);

    const std::uint64_t first = counts[0];
    const std::uint64_t second = counts[1];
    std::cout << "first: " << first << "\nsecond: " << second
              << "\nratio: " << static_cast<double>(first) / static_cast<double>(second)
              << "\nswitches: " << gort::stats().switches << '\n';
  });
}
