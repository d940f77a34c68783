#include "preempt/safe_point.h"

#include <link.h>
#include <sys/auxv.h>

#include <cstring>

namespace gort::detail {
namespace {

// For the scheduler's frames below asyncPreempt's.
constexpr std::size_t kRuntimeFrames = 2048;

struct Range {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  bool contains(std::uintptr_t address) const noexcept { return low <= address && address < high; }
};

// Written once, before any signal is sent.
struct OwnCode {
  Range program;
  Range runtime;  // differs if gort is part of a shared library
  Range libc;     // empty in a static build
  std::size_t stackNeeded = 0;
  bool safe = false;
};
constinit OwnCode own;

int noteObject(dl_phdr_info* object, std::size_t, void* isFirst) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& segment = object->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uintptr_t low = object->dlpi_addr + segment.p_vaddr;
    const Range range{low, low + segment.p_memsz};
    if (*static_cast<bool*>(isFirst)) own.program = range;
    if (range.contains(reinterpret_cast<std::uintptr_t>(&noteObject))) own.runtime = range;
    if (std::strstr(object->dlpi_name, "/libc.so") != nullptr) own.libc = range;
  }
  *static_cast<bool*>(isFirst) = false;
  return 0;
}

}  // namespace

void prepareSafePoints() {
  [[maybe_unused]] static const bool kDone = [] {
    bool isFirst = true;
    ::dl_iterate_phdr(noteObject, &isFirst);
    const std::size_t saveArea = arch::prepareAsyncPreempt();
    own.stackNeeded = saveArea + kRuntimeFrames;
    own.safe = saveArea != 0 && !kSanitized && ::getauxval(AT_BASE) != 0;
    return true;
  }();
}

bool switchIsSafe() noexcept { return own.safe; }

bool isInLibc(const ucontext_t& interrupted) noexcept {
  return own.libc.contains(arch::registersOf(interrupted).pc);
}

bool isAsyncSafePoint(const G& g, const ucontext_t& interrupted) noexcept {
  if (g.pure == 0 || !own.safe) return false;
  const arch::Registers at = arch::registersOf(interrupted);
  const Range usable{reinterpret_cast<std::uintptr_t>(g.stackLow) + own.stackNeeded,
                     reinterpret_cast<std::uintptr_t>(g.stackHigh)};
  // Another mask means that we interrupted the program's own signal handler. The kernel's part of
  // a sigset_t is its first word.
  const bool sameMask = std::memcmp(&interrupted.uc_sigmask, &g.m->signalMask, _NSIG / 8) == 0;
  return sameMask && usable.contains(at.sp) &&
         (own.program.contains(at.pc) || own.runtime.contains(at.pc));
}

}  // namespace gort::detail
