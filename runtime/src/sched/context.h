// Moving between a goroutine's stack and its M's own (g0), with all that belongs to the goroutine:
// registers and floating-point control (Boost.Context), errno, and the exceptions in flight.
//
// Not chosen: boost::context::fiber. It unwinds a stack that is destroyed, and its later versions
// swap the exception state themselves; the functions under it do neither, in any version.
// Go counterpart: gogo, mcall.
#pragma once

#include <gort/internal/sanitizer.h>

#include "sched/m.h"

namespace gort::detail {

inline Nanos threadCpuTime() noexcept { return readClock(CLOCK_THREAD_CPUTIME_ID); }

/// Prepares `g` to begin in `start`, below its callable.
inline void makeContext(G& g, void (*start)(arch::Transfer)) noexcept {
  auto* top = static_cast<std::byte*>(g.callable);
  g.context = boost::context::detail::make_fcontext(top, top - g.stackLow, start);
#if GORT_TSAN
  g.sanitizerState = __tsan_create_fiber(0);
#endif
}

/// On g0, once the G has left its stack for good.
inline void destroyContext([[maybe_unused]] G& g) noexcept {
#if GORT_ASAN
  __asan_unpoison_memory_region(g.context, g.stackHigh - static_cast<std::byte*>(g.context));
  g.sanitizerState = nullptr;
#elif GORT_TSAN
  __tsan_destroy_fiber(g.sanitizerState);
#endif
}

/// On g0. Returns when the G hands its M back.
[[gnu::always_inline]] inline void switchToG(M& m, G& g) noexcept {
  *m.errnoAddress = g.savedErrno;
  *m.exceptions = g.exceptions;
  if (g.meters > 0) g.cpuTime -= threadCpuTime();
  setCurrentG(&g);
#if GORT_ASAN
  __sanitizer_start_switch_fiber(&m.sanitizerState, g.stackLow, g.stackHigh - g.stackLow);
#elif GORT_TSAN
  __tsan_switch_to_fiber(g.sanitizerState, 0);
#endif
  const arch::Transfer back = arch::jump(g.context, &g);
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(m.sanitizerState, nullptr, nullptr);
#endif
  g.context = back.fctx;
  setCurrentG(nullptr);
  if (g.meters > 0) g.cpuTime += threadCpuTime();
  g.exceptions = *m.exceptions;
  g.savedErrno = *m.errnoAddress;
}

/// The first thing that a G does on its stack, each time.
[[gnu::always_inline]] inline void arrive(G& g, arch::Transfer from) noexcept {
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(g.sanitizerState, &g.m->stackLow, &g.m->stackSize);
#endif
  g.m->g0 = from.fctx;
}

/// In the runtime, on the G's stack. Returns when the G is run again, perhaps by another M.
[[gnu::always_inline]] inline void handBack(G& g, Handback::Why why) noexcept {
  M& m = *g.m;
  m.handback.why = why;
  g.frame = __builtin_frame_address(0);
  const arch::Context g0 = m.g0;
#if GORT_ASAN
  __sanitizer_start_switch_fiber(why == Handback::Why::kExit ? nullptr : &g.sanitizerState,
                                 m.stackLow, m.stackSize);
#elif GORT_TSAN
  __tsan_switch_to_fiber(m.sanitizerState, 0);
#endif
  arrive(g, arch::jump(g0, nullptr));
}

}  // namespace gort::detail
