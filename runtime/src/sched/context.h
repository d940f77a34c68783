// Moving between a goroutine's stack and its M's own (g0), with all that belongs to the goroutine:
// registers and floating-point control (Boost.Context), errno, and the exceptions in flight.
//
// Not chosen: boost::context::fiber. It unwinds a stack that is destroyed, and its later versions
// swap the exception state themselves; the functions under it do neither, in any version.
// Go counterpart: gogo, mcall.
#pragma once

#include <gort/internal/sanitizer.h>

#include "core/m.h"

namespace gort::detail {

/// Prepares `g` to begin in `start`, below its callable.
inline void makeContext(G& g, void (*start)(arch::Transfer)) noexcept {
  auto* top = static_cast<std::byte*>(g.origin.callable);
  g.stack.context = boost::context::detail::make_fcontext(top, top - g.stack.low, start);
  g.stack.frame = nullptr;
#if GORT_TSAN
  g.stack.sanitizerState = __tsan_create_fiber(0);
#endif
}

/// On g0, once the G has left its stack for good.
inline void destroyContext([[maybe_unused]] Stack& stack) noexcept {
#if GORT_ASAN
  __asan_unpoison_memory_region(stack.context, stack.high - static_cast<std::byte*>(stack.context));
  stack.sanitizerState = nullptr;
#elif GORT_TSAN
  __tsan_destroy_fiber(stack.sanitizerState);
#endif
}

/// On g0. Returns when the G hands its M back.
[[gnu::always_inline]] inline void switchToG(G0& g0, G& g) noexcept {
  *g0.errorNumber = g.carried.errorNumber;
  *g0.exceptions = g.carried.exceptions;
  if (g.usage.meters > 0) g.usage.cpuTime -= threadCpuTime();
  setCurrentG(&g);
#if GORT_ASAN
  __sanitizer_start_switch_fiber(&g0.sanitizerState, g.stack.low, g.stack.high - g.stack.low);
#elif GORT_TSAN
  __tsan_switch_to_fiber(g.stack.sanitizerState, 0);
#endif
  const arch::Transfer back = arch::jump(g.stack.context, &g);
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(g0.sanitizerState, nullptr, nullptr);
#endif
  g.stack.context = back.fctx;
  setCurrentG(nullptr);
  if (g.usage.meters > 0) g.usage.cpuTime += threadCpuTime();
  g.carried.exceptions = *g0.exceptions;
  g.carried.errorNumber = *g0.errorNumber;
}

/// The first thing that a G does on its stack, each time.
[[gnu::always_inline]] inline void arrive(G& g, arch::Transfer from) noexcept {
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(g.stack.sanitizerState, &g.m->g0.stackLow, &g.m->g0.stackSize);
#endif
  g.m->g0.context = from.fctx;
}

/// In the runtime, on the G's stack. Returns when the G is run again, perhaps by another M.
[[gnu::always_inline]] inline void handBack(G& g, Handback::Why why) noexcept {
  G0& g0 = g.m->g0;
  g0.handback.why = why;
  g.stack.frame = __builtin_frame_address(0);
  const arch::Context scheduler = g0.context;
#if GORT_ASAN
  __sanitizer_start_switch_fiber(why == Handback::Why::kExit ? nullptr : &g.stack.sanitizerState,
                                 g0.stackLow, g0.stackSize);
#elif GORT_TSAN
  __tsan_switch_to_fiber(g0.sanitizerState, 0);
#endif
  arrive(g, arch::jump(scheduler, nullptr));
}

}  // namespace gort::detail
