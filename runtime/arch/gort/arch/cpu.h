// What the runtime needs of an instruction set. Each has a folder, whose isa.h defines these.
#pragma once

#include <ucontext.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <cstdint>

namespace gort::arch {

using Context = boost::context::detail::fcontext_t;
using Transfer = boost::context::detail::transfer_t;

/// Where a thread was when a signal came.
struct Registers {
  std::uintptr_t pc = 0;
  std::uintptr_t sp = 0;
  std::uintptr_t fp = 0;
};

/// For the body of a spin loop.
inline void relax() noexcept;

/// The thread-local `gort_current_g`. Neither the compiler nor a preemption can separate the thread
/// from the access.
inline void* loadCurrentG() noexcept;
inline void storeCurrentG(void* g) noexcept;

/// Switches stacks, and the floating-point control with them.
[[gnu::always_inline]] inline Transfer jump(Context to, void* data) noexcept;

/// Calls `function` with the stack pointer at `top`, which is aligned to 16 bytes.
void callOnStack(void* argument, void (*function)(void*) noexcept, void* top) noexcept
    asm("gort_call_on_stack");

inline Registers registersOf(const ucontext_t& context) noexcept;

/// Returns the stack space that asyncPreempt takes, or 0 if this CPU cannot run it.
std::size_t prepareAsyncPreempt() noexcept;

/// Makes the interrupted code call asyncPreempt, and so gort_preempted(), once the handler returns.
void injectAsyncPreempt(ucontext_t& context) noexcept;

}  // namespace gort::arch

// It also has kHasAsyncPreempt, and kAssumedGuardSize, on which -fstack-clash-protection relies.
#include <gort/arch/isa.h>

namespace gort::arch {

/// Makes its caller the last frame for whoever walks the stack, by frame pointers or unwind tables.
[[gnu::always_inline]] inline void markOutermostFrame() noexcept {
  *static_cast<void**>(__builtin_frame_address(0)) = nullptr;
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
  asm volatile(".cfi_undefined " GORT_RETURN_REGISTER);
#endif
}

}  // namespace gort::arch
