// How many CPUs the process may use.
#pragma once

#include "policy/pacer.h"

namespace gort::detail {

/// The root that readCpuLimit() reads under. Tests change it, between runs.
extern const char* cgroupRoot;

struct CpuLimit {
  int procs = 1;  ///< The CPUs in the affinity mask, capped by the quota rounded up.
  Quota quota;    ///< None if those CPUs could not use it up.
  std::uint64_t throttles = 0;
};
CpuLimit readCpuLimit();

inline int machineProcs() { return readCpuLimit().procs; }

}  // namespace gort::detail
