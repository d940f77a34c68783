// M: a thread that runs goroutines. Its memory stays an M for as long as its scheduler lives.
#pragma once

#include "core/g.h"
#include "core/owned_locks.h"
#include "core/stop_request.h"
#include "core/stopwatch.h"

namespace gort::detail {

struct P;

/// What an M without a goroutine, or with one that it may not run, is doing.
enum class Activity : std::uint8_t { kStarting, kWorking, kIdle, kPolling, kHeld, kLocked, kGone };

/// Why a G came back to the scheduler's stack.
struct Handback {
  enum class Why : std::uint8_t { kPark, kYield, kExit, kPreempt, kNoP };
  Why why = Why::kPark;
  Commit commit = nullptr;
  void* argument = nullptr;
};

/// The M's own stack, on which the scheduler runs, and its thread's state. The M's own.
struct G0 {
  arch::Context context = nullptr;
  int* errorNumber = nullptr;
  ExceptionState* exceptions = nullptr;
  Handback handback;
  arch::Registers interrupted;  ///< For dumps: set while its G is held in the signal handler.
  bool inLibc = false;          ///< That is where it was interrupted.
  void* sanitizerState = nullptr;
  const void* stackLow = nullptr;  // for ASan
  std::size_t stackSize = 0;
};

/// Where an M without a P sleeps.
struct Mailbox {
  P* p = nullptr;  ///< Put there under the scheduler's lock, with a post of the note.
  Note note;
};

/// What sysmon remembers of an M. sysmon's own.
struct Watch {
  Links<Watch> links;  ///< While the M is lost.
  M& m;
  Ownership::Seen lostAs{};
  Nanos cpuTime = 0;
  Nanos checkedAt = 0;
  long sleeps = -1;
  Nanos stopAskedAt = 0;
};

inline std::size_t randomBelow(std::size_t bound, std::uint32_t& state) noexcept {
  state = state * 1'664'525 + 1'013'904'223;
  return state * bound >> 32;  // the high bits are the good ones
}

struct alignas(kCacheLine) M {
  M(Sched& owner, int number) noexcept : sched(owner), id(number), random(number * 2 + 1) {}

  Sched& sched;
  const int id;
  Ownership ownership;
  StopRequest stop;

  // It writes these, and any thread may read them.
  Relaxed<bool> spinning;
  Relaxed<Activity> activity;  ///< Also whoever hands it a P, under the scheduler's lock.
  Relaxed<P*> p;               ///< Also whoever takes it, under the scheduler's lock.
  Published<G> g;              ///< The G that it runs or keeps.
  Relaxed<Nanos> syscallStart;
  Relaxed<bool> syscallIsMostlyBrief;  ///< At that call site.

  // Its own.
  Stopwatch stopwatch;
  G0 g0;
  OwnedLocks locks;
  G* lockedG = nullptr;
  bool uncapped = false;   ///< By lockOsThread(), which does not count towards maxThreads.
  bool idledLong = false;  ///< In its last wait in the poller.
  std::uint32_t random;

  // Under the scheduler's lock.
  P* oldP = nullptr;  ///< The one that it lost.
  Links<M> links;     ///< Idle, held inside libc, ending, or free.

  Mailbox mailbox;
  Watch watch{.m = *this};
  Thread thread;
  M* older = nullptr;  ///< Of all Ms. Set before it is published.
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local M* thisThreadsM = nullptr;

/// Null on a plain thread. Unlike currentG(), it holds inside blocking(). The compiler may keep its
/// address, so a function that can change threads must not call it.
inline M* currentM() noexcept { return thisThreadsM; }

}  // namespace gort::detail
