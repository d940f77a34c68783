#include "os/thread.h"

#include <gort/internal/syscall.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "os/code.h"
#include "os/signal.h"

namespace gort::detail {
namespace {

// The scheduler needs little. The destructors of the program's thread_locals run here too.
constexpr std::size_t kThreadStack = std::size_t{2} << 20;

// Has room for the largest register file, twice: a held G may take another signal.
constexpr std::size_t kSignalStack = std::size_t{64} << 10;

constexpr Nanos kShortestKernelSlice = 100 * kMicro;
constexpr Nanos kBatchKernelSlice = 400 * kMicro;  // any shorter, and it would rival sysmon's

constinit Relaxed<pid_t> process;

// A slice of 0 is the kernel's default.
void changeKernelPolicy(std::uint32_t from, std::uint32_t to, Nanos slice) noexcept {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (rawSyscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != from) return;
  attributes.policy = to;
  attributes.runtime = slice;
  rawSyscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool setCores(int tid, const cpu_set_t& cores) noexcept {
  return rawSyscall(SYS_sched_setaffinity, tid, sizeof cores, &cores) == 0;
}

}  // namespace

int Thread::start(const char* name, void (*body)(void*) noexcept, void* argument) noexcept {
  if (!signalStack_) signalStack_.reset(new (std::nothrow) std::byte[kSignalStack]);
  if (!signalStack_) return ENOMEM;
  process = ::getpid();
  name_ = name;
  body_ = body;
  argument_ = argument;
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  // glibc takes the room for thread_locals out of the stack.
  static const std::size_t kThreadLocals = findLoadedCode().threadLocalBytes;
  ::pthread_attr_setstacksize(&attributes, kThreadStack + kThreadLocals);
  const int error = ::pthread_create(&handle_, &attributes, main, this);
  ::pthread_attr_destroy(&attributes);
  return error;
}

void* Thread::main(void* self) noexcept {
  Thread& thread = *static_cast<Thread*>(self);
  ::prctl(PR_SET_NAME, thread.name_);
  clockid_t clock{};
  ::pthread_getcpuclockid(::pthread_self(), &clock);
  thread.cpuClock_ = clock;
  thread.tid_ = ::gettid();
  thread.batch_ = false;

  const stack_t ours{.ss_sp = thread.signalStack_.get(), .ss_flags = 0, .ss_size = kSignalStack};
  stack_t before{};
  ::sigaltstack(&ours, &before);
  const UnblockedSignal urgent(SIGURG);
  ::pthread_sigmask(SIG_SETMASK, nullptr, &thread.mask_);
  thread.body_(thread.argument_);
  ::sigaltstack(&before, nullptr);
  return nullptr;
}

bool Thread::join(Nanos until) const noexcept {
  if (until == kNever) return ::pthread_join(handle_, nullptr) == 0;
  // TSan does not know pthread_clockjoin_np.
  const Nanos wall = readClock(CLOCK_REALTIME) + std::max<Nanos>(until - nanotime(), 0);
  const timespec by{.tv_sec = wall / kSecond, .tv_nsec = wall % kSecond};
  return ::pthread_timedjoin_np(handle_, nullptr, &by) == 0;
}

// Not tgkill, which could not be told from the program's own raise().
void Thread::sendSigurg() const noexcept {
  siginfo_t info{};
  info.si_signo = SIGURG;
  info.si_code = SI_QUEUE;
  info.si_pid = process;
  info.si_ptr = &process;
  rawSyscall(SYS_rt_tgsigqueueinfo, process.get(), tid(), SIGURG, &info);
}

bool Thread::isFromHere(const siginfo_t& info) noexcept {
  return info.si_code == SI_QUEUE && info.si_ptr == &process;
}

// A pending signal is delivered on the way back from any system call.
void Thread::takeSignals() noexcept { rawSyscall(SYS_getpid); }

// The kernel's part of a sigset_t is its first word.
bool Thread::hadOwnMask(const ucontext_t& interrupted) const noexcept {
  return std::memcmp(&interrupted.uc_sigmask, &mask_, _NSIG / 8) == 0;
}

void Thread::bringToThisCore() noexcept {
  CPU_ZERO(&cores_);
  const int core = ::sched_getcpu();
  if (rawSyscall(SYS_sched_getaffinity, tid(), sizeof cores_, &cores_) < 0) return;
  if (!CPU_ISSET(core, &cores_)) return;
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(core, &here);
  brought_ = setCores(tid(), here);
}

void Thread::restoreCores() noexcept {
  if (std::exchange(brought_, false)) setCores(0, cores_);
}

void Thread::askForShortSlice() noexcept {
  changeKernelPolicy(SCHED_OTHER, SCHED_OTHER, kShortestKernelSlice);
}

// 0 goes back to what the thread began with.
void Thread::setExactTimers(bool on) noexcept {
  rawSyscall(SYS_prctl, PR_SET_TIMERSLACK, on ? 1 : 0);
}

bool Thread::hasDefaultPolicy() noexcept {
  return rawSyscall(SYS_sched_getscheduler, 0) == SCHED_OTHER;
}

void Thread::changeBatch(bool on) noexcept {
  batch_ = on;
  if (on) return changeKernelPolicy(SCHED_OTHER, SCHED_BATCH, kBatchKernelSlice);
  changeKernelPolicy(SCHED_BATCH, SCHED_OTHER, 0);
}

long ownSleeps() noexcept {
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace gort::detail
