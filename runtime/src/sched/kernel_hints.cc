#include "sched/kernel_hints.h"

#include <gort/internal/syscall.h>
#include <sched.h>

namespace gort::detail {
namespace {

constexpr Nanos kSysmonKernelSlice = 100 * kMicro;  // the least that the kernel takes
constexpr Nanos kRelayKernelSlice = 400 * kMicro;   // any shorter, and it would rival sysmon's

// A slice of 0 is the kernel's default.
void changeKernelPolicy(std::uint32_t from, std::uint32_t to, Nanos slice) noexcept {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (rawSyscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != from) return;
  attributes.policy = to;
  attributes.runtime = slice;
  rawSyscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void askForShortKernelSlice() noexcept {
  changeKernelPolicy(SCHED_OTHER, SCHED_OTHER, kSysmonKernelSlice);
}

bool hasDefaultKernelPolicy() noexcept {
  return rawSyscall(SYS_sched_getscheduler, 0) == SCHED_OTHER;
}

bool setCores(int tid, const cpu_set_t& cores) noexcept {
  return rawSyscall(SYS_sched_setaffinity, tid, sizeof cores, &cores) == 0;
}

void bringToThisCore(M& to) noexcept {
  if (!to.sched.hintsKernel || to.sched.procs == 1 || to.sched.idlePs > 1) return;
  CPU_ZERO(&to.cores);
  const int core = ::sched_getcpu();
  if (rawSyscall(SYS_sched_getaffinity, to.tid.get(), sizeof to.cores, &to.cores) < 0) return;
  if (!CPU_ISSET(core, &to.cores)) return;
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(core, &here);
  to.brought = setCores(to.tid, here);
}

void setRelayPolicy(M& m, bool on) noexcept {
  m.inRelay = on;
  if (on) {
    changeKernelPolicy(SCHED_OTHER, SCHED_BATCH, kRelayKernelSlice);
  } else {
    changeKernelPolicy(SCHED_BATCH, SCHED_OTHER, 0);
  }
}

}  // namespace gort::detail
