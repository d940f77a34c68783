// The check that gort_prologue_checks() has the compiler put at the start of each function.
// Go counterpart: the stack-bound check that doubles as a preemption check.
#include "preempt/safe_point.h"
#include "sched/step_aside.h"

extern "C" {

// It costs the same on any thread, so that work which is timed on one takes as long on another.
[[gnu::used, gnu::noinline, gnu::no_instrument_function]] void __cyg_profile_func_enter(void*,
                                                                                        void*) {
  using namespace gort::detail;
  static constinit StopRequest neverAsked;
  const M* m = currentM();
  if (!(m != nullptr ? m->stop : neverAsked).isAsked()) [[likely]] {
    return;
  }
  G* g = currentG();
  if (g == nullptr || g->sections != 0) return;
  stepAside(*g, g->pure > 0 && switchIsSafe() ? MayMove::kYes : MayMove::kNo);
}

[[gnu::used, gnu::no_instrument_function]] void __cyg_profile_func_exit(void*, void*) {}
}
