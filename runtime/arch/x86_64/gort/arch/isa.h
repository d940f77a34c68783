// cpu.h, for x86-64.
#pragma once

#define GORT_RETURN_REGISTER "rip"

namespace gort::arch {

inline constexpr std::size_t kAssumedGuardSize = std::size_t{4} << 10;

inline void relax() noexcept { __builtin_ia32_pause(); }

// One instruction reads it, since a signal may move the goroutine to another thread.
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
#ifdef __APX_F__
        "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28",
        "r29", "r30", "r31",
#endif
#ifdef __AVX512F__
        "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",
        "k6", "k7",
#endif
        "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)", "cc", "memory");
  return from;
}

inline Registers registersOf(const ucontext_t& context) noexcept {
  const auto& saved = context.uc_mcontext.gregs;
  return {static_cast<std::uintptr_t>(saved[REG_RIP]), static_cast<std::uintptr_t>(saved[REG_RSP]),
          static_cast<std::uintptr_t>(saved[REG_RBP])};
}

inline constexpr bool kHasAsyncPreempt = true;

}  // namespace gort::arch
