// Checks that a job's cost grows no faster than its input.
#pragma once

#include <gort/internal/sanitizer.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <ctime>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace gort::http::test {

/// As many whole copies as fit in `size` bytes.
inline std::string repeat(std::string_view unit, std::size_t size) {
  std::string text;
  text.reserve(size);
  for (std::size_t i = size / unit.size(); i > 0; --i) text.append(unit.data(), unit.size());
  return text;
}

inline std::size_t peakResidentBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  std::size_t kib = 0;
  status >> kib;
  return kib << 10;
}

/// Runs `job` on an input of `size` bytes, and on a 64th of that. By the byte, the first would take
/// 64 times the CPU time if it were quadratic; it may take 8, for caches and page faults. Its peak
/// memory, the test's own copies included, may be `memoryFactor` times the size.
inline void expectLinearCost(std::size_t size, std::size_t memoryFactor,
                             const std::function<void(std::size_t)>& job) {
  constexpr std::size_t kRatio = 64;
  if (GORT_ASAN || GORT_TSAN) return job(size / kRatio);  // the cost would be the sanitizer's
  const auto cpuTime = [&](std::size_t bytes) {
    const std::clock_t start = std::clock();
    job(bytes);
    return std::clock() - start;
  };
  job(size / kRatio);  // what only a first call costs
  const std::clock_t small = cpuTime(size / kRatio);

  ::malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // resets the peak
  const std::size_t before = peakResidentBytes();
  const std::clock_t large = cpuTime(size);
  const std::size_t peak = peakResidentBytes();
  EXPECT_LE(large, 8 * kRatio * small);
  EXPECT_LE(peak, before + memoryFactor * size);
}

}  // namespace gort::http::test
