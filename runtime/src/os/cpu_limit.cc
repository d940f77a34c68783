#include "os/cpu_limit.h"

#include <gort/run.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gort::detail {

constinit const char* cgroupRoot = "/";

CpuLimit readCpuLimit() {
  std::array<cpu_set_t, 8> mask{};  // Linux supports up to 8,192 CPUs
  double cpus = ::sched_getaffinity(0, sizeof mask, mask.data()) == 0
                    ? CPU_COUNT_S(sizeof mask, mask.data())
                    : static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
  CpuLimit limit;
  if (const auto quota = cgroupCpuQuota(cgroupRoot); quota && quota->cpus() < cpus) {
    cpus = std::ceil(quota->cpus());
    limit.quota = *quota;
  }
  limit.procs = std::clamp(static_cast<int>(cpus), 1, kMaxProcs);
  return limit;
}

}  // namespace gort::detail
