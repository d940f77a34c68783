#include "preempt/signal.h"

#include <gort/internal/syscall.h>
#include <unistd.h>

#include "preempt/preempt.h"
#include "preempt/safe_point.h"

namespace gort::detail {
namespace {

constinit struct sigaction previous {};
constinit Relaxed<pid_t> process;

void onSignal(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_TKILL || info->si_pid != process) {
    forwardSignal(previous, number, info, context);
  }
  G* g = currentG();
  if (g == nullptr || g->sections != 0 || !g->m->preempt) return;
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (isAsyncSafePoint(*g, interrupted)) {
    g->sections = 1;
    arch::injectAsyncPreempt(interrupted);
  } else if (!g->m->spareLibc || !isInLibc(interrupted)) {
    M& m = *g->m;
    m.interrupted = arch::registersOf(interrupted);
    servePreempt(*g, MayMove::kNo);
    m.interrupted = {};
  }
}

}  // namespace

SignalHandler handlePreemptSignal() {
  process = ::getpid();
  return {SIGURG, onSignal, previous};
}

bool signalM(M& m, Ownership::Seen seen) noexcept {
  const Signal before = m.signal.exchange(Signal::kSending);
  fullFence();  // [signal-or-see]
  if (m.ownership.look() != seen) {
    m.signal.store(before);
    return false;
  }
  rawSyscall(SYS_tgkill, process.get(), m.tid.get(), SIGURG);
  m.signal.store(Signal::kSent);
  return true;
}

void flushPreemptSignalSlow(M& m) noexcept {
  for (Backoff backoff;; backoff.pause()) {
    Signal seen = Signal::kSent;
    if (m.signal.compare_exchange_strong(seen, Signal::kNone)) break;
    if (seen == Signal::kNone) return;
  }
  rawSyscall(SYS_getpid);  // a pending signal is delivered on the way back from any system call
}

}  // namespace gort::detail
