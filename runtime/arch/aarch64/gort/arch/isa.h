// cpu.h, for AArch64.
//
// There is no asyncPreempt here, so a signal always holds. Returning to an arbitrary instruction
// takes a spare register, which Go's compiler reserves and a C++ compiler does not.
#pragma once

#define GORT_RETURN_REGISTER "x30"

namespace gort::arch {

inline constexpr std::size_t kAssumedGuardSize = std::size_t{64} << 10;

inline void relax() noexcept { asm volatile("isb"); }  // `yield` does nothing on most cores

// Several instructions will do, since no signal moves a goroutine to another thread.
inline void** currentGSlot() noexcept {
  void** slot = nullptr;
  std::uintptr_t offset = 0;
  asm volatile(
      "mrs %0, tpidr_el0\n\t"
      "adrp %1, :gottprel:gort_current_g\n\t"
      "ldr %1, [%1, #:gottprel_lo12:gort_current_g]\n\t"
      "add %0, %0, %1"
      : "=r"(slot), "=r"(offset));
  return slot;
}

inline void* loadCurrentG() noexcept { return __atomic_load_n(currentGSlot(), __ATOMIC_RELAXED); }

inline void storeCurrentG(void* g) noexcept {
  asm volatile("str %1, [%0]" : : "r"(currentGSlot()), "r"(g) : "memory");
}

inline std::uint64_t floatingPointControl() noexcept {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control) : : "memory");
  return control;
}

/// Boost leaves the floating-point control register alone on this CPU.
[[gnu::always_inline]] inline Transfer jump(Context to, void* data) noexcept {
  const std::uint64_t control = floatingPointControl();
  const Transfer from = boost::context::detail::jump_fcontext(to, data);
  if (floatingPointControl() != control) asm volatile("msr fpcr, %0" : : "r"(control) : "memory");
  return from;
}

inline Registers registersOf(const ucontext_t& context) noexcept {
  return {context.uc_mcontext.pc, context.uc_mcontext.sp, context.uc_mcontext.regs[29]};
}

inline constexpr bool kHasAsyncPreempt = false;
inline std::size_t prepareAsyncPreempt() noexcept { return 0; }
inline void injectAsyncPreempt(ucontext_t&) noexcept { __builtin_trap(); }

}  // namespace gort::arch
