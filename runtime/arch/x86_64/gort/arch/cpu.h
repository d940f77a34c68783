// What the runtime needs to know about x86-64.
#pragma once

#include <ucontext.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <cstdint>

namespace gort::arch {

/// The guard that -fstack-clash-protection relies on.
inline constexpr std::size_t kAssumedGuardSize = std::size_t{4} << 10;

inline void relax() noexcept { __builtin_ia32_pause(); }

/// Reads the thread-local `gort_current_g` in one instruction, so that neither the compiler nor a
/// preemption can separate the thread from the load.
inline void* loadCurrentG() noexcept {
  void* g = nullptr;
  asm volatile("movq gort_current_g@gottpoff(%%rip), %0; movq %%fs:(%0), %0" : "=r"(g));
  return g;
}

inline void storeCurrentG(void* g) noexcept {
  std::uintptr_t offset = 0;
  asm volatile("movq gort_current_g@gottpoff(%%rip), %0; movq %1, %%fs:(%0)"
               : "=&r"(offset)
               : "r"(g)
               : "memory");
}

using Context = boost::context::detail::fcontext_t;
using Transfer = boost::context::detail::transfer_t;

/// Boost's jump_fcontext, entered by a jump. It leaves by one too, so a call would put the CPU's
/// return predictor out of step, and every return up the resumed stack would be mispredicted.
[[gnu::always_inline]] inline Transfer jump(Context to, void* data) noexcept {
  Transfer from;
  auto* target = &boost::context::detail::jump_fcontext;
  asm volatile(
      "leaq -128(%%rsp), %%rsp\n\t"  // the red zone
      "leaq 1f(%%rip), %%rax\n\t"
      "pushq %%rax\n\t"
      "jmpq *%%rcx\n"
      "1:\tleaq 128(%%rsp), %%rsp"
      : "=a"(from.fctx), "=d"(from.data), "+D"(to), "+S"(data), "+c"(target)
      :
      : "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
        "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
#ifdef __AVX512F__
        "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",
        "k6", "k7",
#endif
        "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)", "cc", "memory");
  return from;
}

/// Makes its caller the last frame for whoever walks the stack, by frame pointers or unwind tables.
[[gnu::always_inline]] inline void markOutermostFrame() noexcept {
  *static_cast<void**>(__builtin_frame_address(0)) = nullptr;
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
  asm volatile(".cfi_undefined rip");
#endif
}

/// Where a thread was when a signal came.
struct Registers {
  std::uintptr_t pc = 0;
  std::uintptr_t sp = 0;
  std::uintptr_t fp = 0;
};

inline Registers registersOf(const ucontext_t& context) noexcept {
  const auto& saved = context.uc_mcontext.gregs;
  return {static_cast<std::uintptr_t>(saved[REG_RIP]), static_cast<std::uintptr_t>(saved[REG_RSP]),
          static_cast<std::uintptr_t>(saved[REG_RBP])};
}

inline constexpr bool kHasAsyncPreempt = true;

/// Returns the stack space that asyncPreempt takes, or 0 if this CPU cannot run it.
std::size_t prepareAsyncPreempt() noexcept;

/// Makes the interrupted code call asyncPreempt, and so gort_preempted(), once the handler returns.
void injectAsyncPreempt(ucontext_t& context) noexcept;

}  // namespace gort::arch
