#include "life/thread.h"

#include <cxxabi.h>
#include <gort/internal/sanitizer.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "preempt/signal.h"
#include "sched/sched.h"
#include "sched/schedule.h"
#include "stack/overflow.h"

namespace gort::detail {
namespace {

// The scheduler needs little. The program's thread_locals and their destructors live here too.
constexpr std::size_t kThreadStack = std::size_t{2} << 20;

// Has room for the largest register file, twice: a held G may take another signal.
constexpr std::size_t kSignalStack = std::size_t{64} << 10;

[[gnu::noinline]] void runM(M& m) noexcept {
  m.tid = ::gettid();
  clockid_t clock{};
  ::pthread_getcpuclockid(::pthread_self(), &clock);
  m.cpuClock = clock;
  m.inRelay = false;
  m.meter = {};
  m.errnoAddress = __errno_location();
  m.exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
#if GORT_TSAN
  m.sanitizerState = __tsan_get_current_fiber();
#endif
  unblockSignal(SIGURG);
  ::pthread_sigmask(SIG_SETMASK, nullptr, &m.signalMask);
  watchForOverflow(m);

  schedule(m);
  flushPreemptSignal(m);
}

void* mMain(void* argument) noexcept {
  M& m = *static_cast<M*>(argument);
  setUpThread("gort-m");
  const stack_t ours{.ss_sp = m.signalStack.get(), .ss_flags = 0, .ss_size = kSignalStack};
  stack_t before{};
  ::sigaltstack(&ours, &before);
  runM(m);
  ::sigaltstack(&before, nullptr);

  SchedLock lock(m.sched);
  m.activity = Activity::kGone;
  m.g = nullptr;
  m.lockedG = nullptr;
  --lock->threads;
  lock->goneMs.push_back(m);
  lock.post(lock->steward);
  return nullptr;
}

}  // namespace

int startThread(pthread_t& thread, void* (*body)(void*), void* argument) noexcept {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kThreadStack);
  const int error = ::pthread_create(&thread, &attributes, body, argument);
  ::pthread_attr_destroy(&attributes);
  return error;
}

void setUpThread(const char* name) noexcept {
  ::prctl(PR_SET_NAME, name);
  ::prctl(PR_SET_TIMERSLACK, 1);  // the default makes every timer up to 50 µs late
}

int startMThread(M& m) noexcept {
  if (!m.signalStack) m.signalStack.reset(new (std::nothrow) std::byte[kSignalStack]);
  return m.signalStack ? startThread(m.thread, mMain, &m) : ENOMEM;
}

sigset_t unblockSignal(int number) noexcept {
  sigset_t only;
  sigset_t before;
  sigemptyset(&only);
  sigaddset(&only, number);
  ::pthread_sigmask(SIG_UNBLOCK, &only, &before);
  return before;
}

}  // namespace gort::detail
