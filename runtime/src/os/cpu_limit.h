// How much CPU the process may use.
#pragma once

#include <gort/internal/cgroup.h>

namespace gort::detail {

/// The root that readCpuLimit() reads under. Tests change it, between runs.
extern const char* cgroupRoot;

struct CpuLimit {
  int procs = 1;   ///< The CPUs in the affinity mask, capped by the quota rounded up.
  CpuQuota quota;  ///< All 0 if those CPUs could not use it up.
};
CpuLimit readCpuLimit();

}  // namespace gort::detail
