// G: a goroutine. Its memory stays a G for as long as its scheduler lives, so a stale pointer may
// be read.
#pragma once

#include <gort/arch/cpu.h>
#include <gort/detail/spawn.h>
#include <gort/internal/check.h>
#include <gort/internal/nanos.h>
#include <gort/internal/park.h>
#include <gort/trace.h>

#include "base/atomics.h"
#include "policy/levels.h"
#include "sched/siblings.h"
#include "trace/phases.h"

namespace gort::detail {

class Lender;
struct M;
struct P;
struct Sched;

enum class GState : std::uint8_t {
  kDead,
  kRunnable,  ///< Held Gs too.
  kRunning,   ///< With or without a P: see Mode.
  kWaiting,
  kTrimming,  ///< Waiting, while the steward gives back the unused part of its stack.
};

constexpr bool mayBecome(GState from, GState to) {
  using enum GState;
  switch (from) {
    case kDead:
      return to == kRunnable;
    case kRunnable:
      return to == kRunning;
    case kRunning:
      return to == kRunnable || to == kWaiting || to == kDead;
    case kWaiting:
      return to == kRunnable || to == kTrimming;
    case kTrimming:
      return to == kWaiting;
  }
  return false;
}
static_assert(!mayBecome(GState::kWaiting, GState::kRunning), "a wake-up goes through kRunnable");

/// G::loans has a count of this width for each level but the last.
inline constexpr int kBitsForLoans = 5;

/// For G::queuedIn: it has left its queue to run, or is yet to be put in one.
inline constexpr Level kTaken = -1;
inline constexpr Level kOnItsWay = kLevels;

/// The Itanium C++ ABI's __cxa_eh_globals.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// Plain fields belong to whoever runs the G, has dequeued it or has won the right to wake it.
struct alignas(kCacheLine) G {
  arch::Context context = nullptr;  ///< Also its stack pointer, while it is off its stack.
  G* link = nullptr;                ///< For GList.
  M* m = nullptr;                   ///< While it runs or is held.
  M* boundM = nullptr;              ///< The only M that may run it: held, or locked to a thread.
  Sched* sched = nullptr;

  std::atomic<GState> state{GState::kDead};
  Relaxed<WaitReason> reason;
  Relaxed<std::uint8_t> idlePasses;  ///< Of the steward, since the G last ran.
  bool held = false;
  Relaxed<std::uint32_t> sections;  ///< Open Sections. Its thread's signal handler reads this.
  Relaxed<std::uint32_t> pure;      ///< Open pure regions.
  int savedErrno = 0;
  std::uint16_t meters = 0;  ///< Live UsageMeters.
  std::uint32_t threadLocks = 0;
  bool preempted = false;       ///< Since it last ran.
  std::uint8_t wakeWeight = 0;  ///< How many wake-ups `wokenAt` stands for in the histogram.
  Relaxed<Label> label;
  std::uint16_t run = 0;  ///< Sched::number.

  Job job;
  Relaxed<Nanos> jobBegan;
  Nanos parkedAt = 0;
  Relaxed<Siblings> siblings;
  Relaxed<Level> queuedIn;              ///< While it is runnable: a level, kTaken or kOnItsWay.
  std::atomic<std::uint64_t> loans{0};  ///< See loan.h.

  ExceptionState exceptions;
  Nanos wokenAt = 0;  ///< Until it runs; 0 if the wake-up was not timed.
  Nanos lastDelay = 0;
  Relaxed<std::uint64_t> id;
  Entry entry = nullptr;
  void* callable = nullptr;
  std::byte* stackLow = nullptr;
  std::byte* stackHigh = nullptr;
  std::atomic<Lender*> lender{nullptr};  ///< While it waits for a lock.

  Relaxed<Nanos> bornAt;  ///< On the coarse clock.
  Nanos cpuTime = 0;      ///< While metered and running: less its thread's CPU clock.
  std::uint64_t preemptions = 0;
  void* frame = nullptr;           ///< Where a dump starts, while it is off its stack.
  void* sanitizerState = nullptr;  ///< ASan's fake stack, or TSan's fiber.
  Phases
      phases;  ///< While metered. sysmon writes it when it takes the P, under the scheduler's lock.

  /// For moves that nobody else can be making at the same time.
  template <GState kFrom, GState kTo>
  void become() noexcept {
    static_assert(mayBecome(kFrom, kTo));
    GORT_CHECK(state.load(std::memory_order_relaxed) == kFrom, "a goroutine is in the wrong state");
    state.store(kTo, std::memory_order_release);
  }

  /// From kWaiting to kRunnable. [trim-or-wake] This CAS and the steward's exclude each other.
  void wake() noexcept {
    GState expected = GState::kWaiting;
    if (!state.compare_exchange_strong(expected, GState::kRunnable)) wakeAfterTrim();
  }

 private:
  void wakeAfterTrim() noexcept;
};

inline Level borrowedLevel(const G& g) noexcept {
  const std::uint64_t loans = g.loans.load();  // [lend-or-see]
  return loans == 0 ? kLastLevel : std::countr_zero(loans) / kBitsForLoans;
}

/// Makes parked Gs runnable, without queueing them. Drops those that an earlier run abandoned.
/// `p` is the caller's, if it has one.
GList wakeAll(const Sched& sched, GList parked, TraceEvent::Cause cause, const P* p) noexcept;

std::string_view nameOf(WaitReason reason) noexcept;

/// Null on a plain thread, on an M's own stack, and inside blocking().
inline G* currentG() noexcept { return static_cast<G*>(arch::loadCurrentG()); }
inline void setCurrentG(G* g) noexcept { arch::storeCurrentG(g); }

}  // namespace gort::detail
