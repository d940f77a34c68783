#include "run/m_thread.h"

#include <cxxabi.h>

#include "base/raw_text.h"
#include "core/sched.h"
#include "os/stderr.h"
#include "sched/schedule.h"

namespace gort::detail {
namespace {

constinit struct sigaction previousOnFault {};

void reportIfOverflow(const G& g, const std::byte* address) noexcept {
  const StackShape shape = g.sched->stacks.shape(g.stack.kind);
  if (address >= g.stack.low || address < g.stack.low - shape.guard) return;
  RawText text;
  text << "gort: fatal: goroutine " << g.origin.id.get() << " overflowed its stack of "
       << shape.size / 1024 << " KiB";
  if (g.stack.kind == kFullStack) text << "; raise Options::stackSize (gort-echo: --stack-size)";
  if (g.stack.kind >= kFirstChosenStack) text << "; raise the stackSize that it was started with";
  text << "\n";
  writeToStderr(text.view());
}

void onFault(int number, siginfo_t* info, void* context) {
  if (const G* g = currentM() != nullptr ? currentM()->g.get() : nullptr) {
    reportIfOverflow(*g, static_cast<const std::byte*>(info->si_addr));
  }
  if (!forwardSignal(previousOnFault, number, info, context)) raiseUnhandled(number);
}

void mMain(void* argument) noexcept {
  M& m = *static_cast<M*>(argument);
  thisThreadsM = &m;
  m.stopwatch.changeThread();
  m.locks.clear();
  m.g0.errorNumber = __errno_location();
  m.g0.exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
#if GORT_TSAN
  m.g0.sanitizerState = __tsan_get_current_fiber();
#endif
  schedule(m);
  m.stop.flushSignal();
  thisThreadsM = nullptr;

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
