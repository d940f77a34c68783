#include "stack/overflow.h"

#include "base/raw_text.h"
#include "sched/sched.h"

namespace gort::detail {
namespace {

constinit struct sigaction previousOnFault {};

// Not currentG(), which is null inside blocking().
[[gnu::tls_model("initial-exec")]] constinit thread_local const M* thisM = nullptr;

void onFault(int number, siginfo_t* info, void* context) {
  const G* g = thisM != nullptr ? thisM->g.get() : nullptr;
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  if (g != nullptr && address < g->stackLow && address >= g->stackLow - kGuardSize) {
    RawText text;
    text << "gort: fatal: goroutine " << g->id.get() << " overflowed its stack of "
         << g->sched->options.stackSize / 1024
         << " KiB; raise Options::stackSize (gort-echo: --stack-size)\n";
    writeToStderr(text.view());
  }
  if (forwardSignal(previousOnFault, number, info, context)) return;
  ::signal(number, SIG_DFL);
  ::raise(number);  // taken once this handler returns, so a core dump shows the faulting frame
}

}  // namespace

SignalHandler handleStackOverflow() { return {SIGSEGV, onFault, previousOnFault}; }

void watchForOverflow(const M& m) noexcept { thisM = &m; }

}  // namespace gort::detail
