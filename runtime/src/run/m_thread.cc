#include "run/m_thread.h"

#include <cxxabi.h>

#include "base/raw_text.h"
#include "core/sched.h"
#include "os/stderr.h"
#include "sched/schedule.h"

namespace gort::detail {
namespace {

constinit struct sigaction previousOnFault {};

// Not currentG(), which is null inside blocking().
[[gnu::tls_model("initial-exec")]] constinit thread_local const M* thisM = nullptr;

void onFault(int number, siginfo_t* info, void* context) {
  const G* g = thisM != nullptr ? thisM->g.get() : nullptr;
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  if (g != nullptr && address < g->stack.low && address >= g->stack.low - kGuardSize) {
    RawText text;
    text << "gort: fatal: goroutine " << g->origin.id.get() << " overflowed its stack of "
         << g->sched->settings.options.stackSize / 1024
         << " KiB; raise Options::stackSize (gort-echo: --stack-size)\n";
    writeToStderr(text.view());
  }
  if (!forwardSignal(previousOnFault, number, info, context)) raiseUnhandled(number);
}

void mMain(void* argument) noexcept {
  M& m = *static_cast<M*>(argument);
  thisM = &m;
  m.stopwatch = {};
  m.g0.errorNumber = __errno_location();
  m.g0.exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
#if GORT_TSAN
  m.g0.sanitizerState = __tsan_get_current_fiber();
#endif
  schedule(m);
  m.stop.flushSignal();

  SchedLock lock(m.sched);
  m.activity = Activity::kGone;
  m.g = nullptr;
  m.lockedG = nullptr;
  lock->threads.ending(m);
  lock.post(lock->housekeeper.note);
}

}  // namespace

int startMThread(M& m) noexcept {
  m.activity = Activity::kStarting;
  const int error = m.thread.start("gort-m", mMain, &m);
  if (error != 0) m.activity = Activity::kGone;
  return error;
}

SignalHandler handleStackOverflow() { return {SIGSEGV, onFault, previousOnFault}; }

}  // namespace gort::detail
