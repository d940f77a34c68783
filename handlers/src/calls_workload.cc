// Compiled with prologue checks, so that --preempt cooperative can stop it.
#include "workloads.h"

namespace gort::handlers {
namespace {

[[gnu::noinline]] std::uint64_t shift(std::uint64_t x) {
  x ^= x << 13;
  x ^= x >> 7;
  return x ^ (x << 17);
}

[[gnu::noinline]] std::uint64_t multiply(std::uint64_t x) { return x * 0x2545F4914F6CDD1D; }

[[gnu::noinline]] std::uint64_t mix(std::uint64_t x) {
  for (int round = 0; round < 8; ++round) x = multiply(shift(x));
  return x;
}

}  // namespace

std::uint64_t callsWork(std::uint64_t steps, const std::atomic<bool>& lost) {
  std::uint64_t state = 1;
  for (; steps > 0 && !lost.load(std::memory_order_relaxed); --steps) state = mix(state);
  return state;
}

}  // namespace gort::handlers
