#include "preempt/safe_point.h"

#include "os/code.h"

namespace gort::detail {
namespace {

// For the scheduler's frames below asyncPreempt's.
constexpr std::size_t kRuntimeFrames = 2048;

// Written once, before any signal is sent.
constinit LoadedCode loadedCode;
constinit std::size_t saveArea = 0;

}  // namespace

void prepareSafePoints() {
  [[maybe_unused]] static const bool kDone = [] {
    loadedCode = findLoadedCode();
    saveArea = arch::prepareAsyncPreempt();
    return true;
  }();
}

bool switchIsSafe() noexcept { return saveArea != 0 && !kSanitized && !loadedCode.isStatic; }

bool isInLibc(const ucontext_t& interrupted) noexcept {
  return loadedCode.libc.contains(arch::registersOf(interrupted).pc);
}

bool isAsyncSafePoint(const G& g, const ucontext_t& interrupted) noexcept {
  if (g.pure == 0 || !switchIsSafe()) return false;
  const arch::Registers at = arch::registersOf(interrupted);
  const Range usable{reinterpret_cast<std::uintptr_t>(g.stack.low) + saveArea + kRuntimeFrames,
                     reinterpret_cast<std::uintptr_t>(g.stack.high)};
  // Another mask means that we interrupted the program's own signal handler.
  return g.m->thread.hadOwnMask(interrupted) && usable.contains(at.sp) &&
         (loadedCode.program.contains(at.pc) || loadedCode.runtime.contains(at.pc));
}

}  // namespace gort::detail
