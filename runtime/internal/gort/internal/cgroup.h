// The tightest limits of the process's cgroup and its ancestors, under cgroup v1 or v2. `root` is
// where /proc and /sys are found.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace gort::detail {

struct CpuQuota {
  std::chrono::microseconds time{};  ///< CPU time in each period.
  std::chrono::microseconds period{};
  std::uint64_t throttles = 0;  ///< The periods so far in which it was used up.

  double cpus() const noexcept { return std::chrono::duration<double>(time) / period; }
  bool operator<(const CpuQuota& other) const noexcept { return cpus() < other.cpus(); }
};
std::optional<CpuQuota> cgroupCpuQuota(const std::filesystem::path& root);

/// In bytes. For no limit, v1 gives a number beyond any machine's memory.
std::optional<double> cgroupMemoryLimit(const std::filesystem::path& root);

}  // namespace gort::detail
