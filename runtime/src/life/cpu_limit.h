// How many CPUs the process may use.
#pragma once

#include <filesystem>
#include <optional>

namespace gort::detail {

/// The tightest CPU quota of the process's cgroup and its ancestors, under cgroup v1 or v2, in
/// CPUs. `root` is where /proc and /sys are found.
std::optional<double> cgroupCpuQuota(const std::filesystem::path& root);

/// The root that machineProcs() reads under. Tests change it, between runs.
extern const char* cgroupRoot;

/// The CPUs in the affinity mask, capped by the quota rounded up.
int machineProcs();

}  // namespace gort::detail
