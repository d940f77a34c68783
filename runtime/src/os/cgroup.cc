#include <gort/internal/cgroup.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

namespace gort::detail {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& commaSeparated, const std::string& controller) {
  return ("," + commaSeparated + ",").find("," + controller + ",") != std::string::npos;
}

struct Cgroup {
  bool v1 = false;
  fs::path path;
};

// Lines are "id:controllers:path". Where both versions are mounted, v1 has the controller if it
// names it.
std::optional<Cgroup> ownCgroup(const std::string& controller, const fs::path& root) {
  std::optional<Cgroup> found;
  std::ifstream file(root / "proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(std::getline(std::getline(file, id, ':'), controllers, ':'), path)) {
    if (lists(controllers, controller)) return Cgroup{true, path};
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

std::optional<CpuQuota> quotaAt(const fs::path& folder, bool v1) {
  std::int64_t quota = 0;  // stays so for "max"
  std::int64_t period = 0;
  if (v1) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  CpuQuota found{std::chrono::microseconds(quota), std::chrono::microseconds(period)};
  std::ifstream stat(folder / "cpu.stat");
  for (std::string word; stat >> word;) {
    if (word == "nr_throttled") stat >> found.throttles;
  }
  return found;
}

std::optional<double> memoryLimitAt(const fs::path& folder, bool v1) {
  double bytes = 0;  // stays so for "max"
  std::ifstream(folder / (v1 ? "memory.limit_in_bytes" : "memory.max")) >> bytes;
  // A container cannot see its ancestors' folders, but v1 tells their limit here.
  std::ifstream stat(folder / "memory.stat");
  for (std::string word; v1 && stat >> word;) {
    double inherited = 0;
    if (word == "hierarchical_memory_limit" && stat >> inherited)
      bytes = std::min(bytes, inherited);
  }
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

template <class Limit>
using LimitAt = std::optional<Limit> (*)(const fs::path& folder, bool v1);

template <class Limit>
std::optional<Limit> tightestLimit(LimitAt<Limit> limitAt, fs::path folder, const fs::path& below,
                                   bool v1) {
  std::optional<Limit> tightest = limitAt(folder, v1);
  for (const fs::path& name : below) {
    const std::optional<Limit> limit = limitAt(folder /= name, v1);
    if (limit && (!tightest || *limit < *tightest)) tightest = limit;
  }
  return tightest;
}

template <class Limit>
std::optional<Limit> limitOf(const std::string& controller, LimitAt<Limit> limitAt,
                             const fs::path& root) {
  const std::optional<Cgroup> cgroup = ownCgroup(controller, root);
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
    if (cgroup->v1 ? type != "cgroup" || !lists(options, controller) : type != "cgroup2") continue;
    const fs::path below = cgroup->path.lexically_relative(unescape(subtree));
    if (below.empty() || *below.begin() == "..") continue;
    return tightestLimit(limitAt, root / fs::path(unescape(point)).relative_path(), below,
                         cgroup->v1);
  }
  return std::nullopt;
}

}  // namespace

std::optional<CpuQuota> cgroupCpuQuota(const fs::path& root) {
  return limitOf("cpu", quotaAt, root);
}

std::optional<double> cgroupMemoryLimit(const fs::path& root) {
  return limitOf("memory", memoryLimitAt, root);
}

}  // namespace gort::detail
