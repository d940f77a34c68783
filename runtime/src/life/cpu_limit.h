// How many CPUs the process may use.
#pragma once

namespace gort::detail {

/// The root that machineProcs() reads under. Tests change it, between runs.
extern const char* cgroupRoot;

/// The CPUs in the affinity mask, capped by the quota rounded up.
int machineProcs();

}  // namespace gort::detail
