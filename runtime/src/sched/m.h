// M: a thread that runs goroutines. Its memory stays an M for as long as its scheduler lives.
#pragma once

#include <pthread.h>

#include <boost/intrusive/list_hook.hpp>
#include <csignal>
#include <memory>

#include "base/futex.h"
#include "sched/g.h"

namespace gort::detail {

struct P;

enum class Mode : std::uint8_t {
  kRuntime,  ///< In the scheduler or a Section. Its P, if it has one, cannot be taken.
  kUser,     ///< In a goroutine's own code.
  kSyscall,  ///< In blocking().
  kLost,     ///< In a goroutine's code or in blocking(), and its P has been taken.
};

/// Decides who may touch an M's P.
///
/// Invariant: an M that enters the runtime and a thread that takes its P race on one CAS, and only
/// the winner goes on. Each exit from the runtime starts a new generation, so a taker's CAS
/// succeeds only if the M has not been in the runtime since the taker looked at it. Not chosen:
/// releasing the P before each blocking call. Most return before a thread could wake.
template <class Sync = StdSync>
class BasicOwnership {
 public:
  struct Seen {
    std::uint64_t word;
    Mode mode() const noexcept { return static_cast<Mode>(word & kModeMask); }
    bool operator==(const Seen&) const = default;
  };

  /// [own-publish] What the M did to its P before it left the runtime is visible afterwards.
  Seen look() const noexcept { return {word_.load(std::memory_order_acquire)}; }

  /// The M. Returns false if its P has gone. Sequentially consistent, on which [signal-or-see]
  /// relies, and with fenceAfterAtomic() so does [alarm-or-see].
  [[nodiscard]] bool enterRuntime() noexcept {
    const std::uint64_t word = word_.load(std::memory_order_relaxed);
    return Seen{word_.exchange(word & ~kModeMask)}.mode() != Mode::kLost;
  }

  /// The M.
  void leaveRuntime(Mode mode) noexcept {
    const std::uint64_t next = word_.load(std::memory_order_relaxed) + kModeMask + 1;
    word_.store(next | static_cast<std::uint64_t>(mode),
                std::memory_order_release);  // [own-publish]
  }

  /// Another thread, which saw kUser or kSyscall.
  [[nodiscard]] bool take(Seen seen) noexcept {
    return word_.compare_exchange_strong(seen.word, seen.word | kModeMask);
  }

 private:
  static constexpr std::uint64_t kModeMask = 3;
  static_assert(Mode::kRuntime == Mode{0} && Mode::kLost == Mode{kModeMask});

  typename Sync::template Atomic<std::uint64_t> word_{0};
};
using Ownership = BasicOwnership<>;

enum class Signal : std::uint8_t { kNone, kSending, kSent };

/// What an M without a goroutine, or with one that it may not run, is doing.
enum class Activity : std::uint8_t { kStarting, kWorking, kIdle, kPolling, kHeld, kLocked, kGone };

/// Why a G came back to the scheduler's stack.
struct Handback {
  enum class Why : std::uint8_t { kPark, kYield, kExit, kPreempt, kNoP };
  Why why = Why::kPark;
  Commit commit = nullptr;
  void* argument = nullptr;
};

inline std::size_t randomBelow(std::size_t bound, std::uint32_t& state) noexcept {
  state = state * 1'664'525 + 1'013'904'223;
  return state * bound >> 32;  // the high bits are the good ones
}

struct alignas(kCacheLine) M {
  M(Sched& owner, int number) noexcept : sched(owner), id(number), random(number * 2 + 1) {}

  Sched& sched;
  Ownership ownership;
  Relaxed<bool> preempt;    ///< sysmon asks its G to step aside. May be stale: see P::preemptTick.
  Relaxed<bool> spareLibc;  ///< But not by signal inside libc: see convoy.h.
  std::atomic<Signal> signal{Signal::kNone};
  Relaxed<bool> spinning;
  Relaxed<Activity> activity;
  const int id;
  Relaxed<P*> p;   ///< Its own to change, except that a taker clears it under the scheduler's lock.
  Published<G> g;  ///< The G that it runs or keeps.

  // The thread's own.
  arch::Context g0 = nullptr;
  int* errnoAddress = nullptr;
  ExceptionState* exceptions = nullptr;
  Handback handback;
  G* lockedG = nullptr;
  struct Meter {
    Nanos chargedUntil = 0;  ///< Its G has been charged for the time before this.
    Nanos cpuTime = 0;       ///< Its CPU clock when it last read that,
    Nanos awake = 0;         ///< and what it should have gained since.
    int skipped = 0;         ///< Runs and spawns since `chargedUntil`, for which it read no clock.
    int maySkip = 0;
  } meter;
  bool inRelay = false;         ///< See kernel_hints.h.
  bool idledLong = false;       ///< In its last wait in the poller.
  arch::Registers interrupted;  ///< For dumps: set while its G is held in the signal handler.
  std::uint32_t random;
  sigset_t signalMask{};
  void* sanitizerState = nullptr;
  const void* stackLow = nullptr;  // for ASan
  std::size_t stackSize = 0;

  Relaxed<Nanos> syscallStart;
  Relaxed<int> tid;
  Relaxed<clockid_t> cpuClock;

  // Under the scheduler's lock.
  P* oldP = nullptr;     ///< The one that it lost.
  P* nextP = nullptr;    ///< Handed to it with a post of `note`.
  bool brought = false;  ///< It is confined to one core until it wakes; `cores` is its own mask.
  cpu_set_t cores{};
  Note note;
  boost::intrusive::list_member_hook<> hook;  ///< Idle, to be joined, or free.

  /// sysmon's own.
  struct Watch {
    Nanos cpuTime = 0;
    Nanos checkedAt = 0;
    long sleeps = -1;
    Nanos cpuTimeAtLock = 0;
    int lockWaits = 0;  ///< In a row, with no work done between.
    Ownership::Seen lostAs{};
    Nanos stopAskedAt = 0;
    M* nextLost = nullptr;
    bool listed = false;
  } watch;

  // The steward's.
  pthread_t thread{};
  std::unique_ptr<std::byte[]> signalStack;
  M* nextOfAll = nullptr;
};

}  // namespace gort::detail
