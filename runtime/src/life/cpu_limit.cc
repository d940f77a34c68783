#include "life/cpu_limit.h"

#include <gort/run.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>

namespace gort::detail {
namespace {

namespace fs = std::filesystem;

bool listsCpu(const std::string& commaSeparated) {
  return ("," + commaSeparated + ",").find(",cpu,") != std::string::npos;
}

struct Cgroup {
  bool v1 = false;
  fs::path path;
};

// Lines are "id:controllers:path". Where both versions are mounted, v1 has the controller if it
// names it.
std::optional<Cgroup> ownCgroup(const fs::path& root) {
  std::optional<Cgroup> found;
  std::ifstream file(root / "proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(std::getline(std::getline(file, id, ':'), controllers, ':'), path)) {
    if (listsCpu(controllers)) return Cgroup{true, path};
    if (controllers.empty()) found = Cgroup{false, path};
  }
  return found;
}

// mountinfo writes a space, tab, newline or backslash as three octal digits.
std::string unescape(std::string text) {
  for (auto at = text.find('\\'); at < text.size() && at + 3 < text.size();
       at = text.find('\\', at + 1)) {
    text.replace(at, 4, 1,
                 static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

std::optional<double> quotaAt(const fs::path& folder, bool v1) {
  double quota = 0;  // stays so for "max"
  double period = 0;
  if (v1) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

std::optional<double> tightestQuota(fs::path folder, const fs::path& below, bool v1) {
  std::optional<double> tightest = quotaAt(folder, v1);
  for (const fs::path& name : below) {
    const std::optional<double> quota = quotaAt(folder /= name, v1);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

}  // namespace

constinit const char* cgroupRoot = "/";

std::optional<double> cgroupCpuQuota(const fs::path& root) {
  const std::optional<Cgroup> cgroup = ownCgroup(root);
  if (!cgroup) return std::nullopt;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // "id parent device subtree point options [tags] - type source options"
    std::istringstream fields(line);
    std::string skip, subtree, point, type, options;
    fields >> skip >> skip >> skip >> subtree >> point;
    while (fields >> skip && skip != "-") {
    }
    fields >> type >> skip >> options;
    if (cgroup->v1 ? type != "cgroup" || !listsCpu(options) : type != "cgroup2") continue;
    const fs::path below = cgroup->path.lexically_relative(unescape(subtree));
    if (below.empty() || *below.begin() == "..") continue;
    return tightestQuota(root / fs::path(unescape(point)).relative_path(), below, cgroup->v1);
  }
  return std::nullopt;
}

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
