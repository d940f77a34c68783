// The check that gort_prologue_checks() has the compiler put at the start of each function.
// Go counterpart: the stack-bound check that doubles as a preemption check.
#include "preempt/safe_point.h"
#include "sched/step_aside.h"

extern "C" {

[[gnu::used, gnu::no_instrument_function]] void __cyg_profile_func_enter(void*, void*) {
  using namespace gort::detail;
  G* g = currentG();
  if (g == nullptr || !g->m->stop.isAsked() || g->sections != 0) [[likely]] {
    return;
  }
  stepAside(*g, g->pure > 0 && switchIsSafe() ? MayMove::kYes : MayMove::kNo);
}

[[gnu::used, gnu::no_instrument_function]] void __cyg_profile_func_exit(void*, void*) {}
}
