#include "preempt/signal.h"

#include "preempt/safe_point.h"
#include "sched/step_aside.h"

namespace gort::detail {
namespace {

constinit struct sigaction previous {};

void onSignal(int number, siginfo_t* info, void* context) {
  if (!Thread::isFromHere(*info)) forwardSignal(previous, number, info, context);
  G* g = currentG();
  if (g == nullptr || g->sections != 0 || !g->m->stop.isAsked()) return;
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (isAsyncSafePoint(*g, interrupted)) {
    g->sections = 1;
    arch::injectAsyncPreempt(interrupted);
  } else if (!g->m->stop.isOutsideLibcOnly() || !isInLibc(interrupted)) {
    G0& g0 = g->m->g0;
    g0.interrupted = arch::registersOf(interrupted);
    g0.inLibc = isInLibc(interrupted);
    stepAside(*g, MayMove::kNo);
    g0.inLibc = false;
    g0.interrupted = {};
  }
}

}  // namespace

SignalHandler handlePreemptSignal() { return {SIGURG, onSignal, previous}; }

}  // namespace gort::detail
