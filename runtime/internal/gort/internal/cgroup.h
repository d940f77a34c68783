// The tightest limits of the process's cgroup and its ancestors, under cgroup v1 or v2. `root` is
// where /proc and /sys are found.
#pragma once

#include <filesystem>
#include <optional>

namespace gort::detail {

/// In CPUs.
std::optional<double> cgroupCpuQuota(const std::filesystem::path& root);

/// In bytes. For no limit, v1 gives a number beyond any machine's memory.
std::optional<double> cgroupMemoryLimit(const std::filesystem::path& root);

}  // namespace gort::detail
