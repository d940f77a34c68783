#include <gort/http.h>
#include <gort/internal/cgroup.h>
#include <unistd.h>

#include <algorithm>

namespace gort::http {

std::size_t defaultBodyMemory() {
  static const std::size_t kHalf = [] {
    const double machine = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize();
    const double allowed = gort::detail::cgroupMemoryLimit("/").value_or(machine);
    return static_cast<std::size_t>(std::min(machine, allowed) / 2);
  }();
  return kHalf;
}

}  // namespace gort::http
