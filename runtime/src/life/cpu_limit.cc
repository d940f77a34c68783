#include "life/cpu_limit.h"

#include <gort/internal/cgroup.h>
#include <gort/run.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gort::detail {

constinit const char* cgroupRoot = "/";

int machineProcs() {
  std::array<cpu_set_t, 8> mask{};  // Linux supports up to 8,192 CPUs
  double cpus = ::sched_getaffinity(0, sizeof mask, mask.data()) == 0
                    ? CPU_COUNT_S(sizeof mask, mask.data())
                    : static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
  if (const std::optional<double> quota = cgroupCpuQuota(cgroupRoot))
    cpus = std::min(cpus, std::ceil(*quota));
  return std::clamp(static_cast<int>(cpus), 1, kMaxProcs);
}

}  // namespace gort::detail
