// G: a goroutine. Its memory stays a G for as long as its scheduler lives, so a stale pointer may
// be read.
//
// Invariant: a plain field belongs to whoever runs the G, has dequeued it or has won the right to
// wake it.
#pragma once

#include <gort/arch/cpu.h>
#include <gort/detail/spawn.h>
#include <gort/internal/check.h>
#include <gort/internal/g_list.h>
#include <gort/internal/sanitizer.h>
#include <gort/internal/timesheet.h>
#include <gort/internal/wait_reason.h>
#include <gort/trace.h>

#include "core/g_state.h"
#include "core/siblings.h"
#include "policy/levels.h"

namespace gort::detail {

struct M;
struct Sched;

/// For G::queuedIn: it has left its queue to run, or is yet to be put in one.
inline constexpr Level kTaken = -1;
inline constexpr Level kOnItsWay = kLevels;

/// Whether a G must run on one M, because it is held there or locked to that thread.
class Binding {
 public:
  M* m() const noexcept { return m_; }
  bool isHeld() const noexcept { return held_; }
  bool isLocked() const noexcept { return locks_ > 0; }

  void hold(M& m) noexcept { m_ = &m, held_ = true; }
  void release() noexcept {
    held_ = false;
    if (locks_ == 0) m_ = nullptr;
  }
  /// These nest, and return true for the outermost.
  bool lock(M& m) noexcept { return m_ = &m, locks_++ == 0; }
  bool unlock() noexcept {
    if (locks_ == 0 || --locks_ > 0) return false;
    m_ = nullptr;
    return true;
  }

 private:
  M* m_ = nullptr;
  std::uint32_t locks_ = 0;
  bool held_ = false;
};

struct Stack {
  arch::Context context = nullptr;   ///< Also the stack pointer, while the G is off it.
  void* frame = nullptr;             ///< Where a dump starts, while the G is off it.
  Relaxed<std::uint8_t> idlePasses;  ///< Of StackPool::trim(), since the G last ran.
  StackKind kind = kFullStack;
  std::byte* low = nullptr;
  std::byte* high = nullptr;
#if GORT_ASAN || GORT_TSAN
  void* sanitizerState = nullptr;  ///< ASan's fake stack, or TSan's fiber.
#endif
};

/// The Itanium C++ ABI's __cxa_eh_globals.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// What libc keeps for each thread, and a G takes along to the next.
struct Carried {
  [[no_unique_address]] ExceptionState exceptions;
  int errorNumber = 0;
};

/// The G's present job: see sched/service.h.
struct Account {
  Job job;
  Relaxed<Siblings> siblings;
  Relaxed<Nanos> began;
  Nanos parkedAt = 0;
  Relaxed<std::uint64_t> parent;  ///< Its id, until this G begins a job of its own.

  /// In an order that a preemption may interrupt anywhere.
  void reset(Nanos now = 0) noexcept {
    began = now;
    signalFence();
    parent = 0;
    siblings = 0;
    job.service = 0;
    signalFence();
    job.level = 0;
  }
};

/// The levels that waiters for the G's locks have lent it: see sync/loan.h. For any thread.
class Loans {
 public:
  /// kLastLevel if there is none.
  Level best() const noexcept {
    const std::uint64_t counts = counts_.load();  // [lend-or-see]
    return counts == 0 ? kLastLevel : std::countr_zero(counts) / kBits;
  }
  /// kLastLevel stands for no loan.
  void change(Level from, Level to) noexcept { counts_.fetch_add(one(to) - one(from)); }

  std::atomic<void*> lender{nullptr};  ///< What the G lends in turn, while it waits for a lock.

 private:
  static constexpr int kBits = 5;  // a count that overflows only lends the next level instead
  static std::uint64_t one(Level level) noexcept {
    return level == kLastLevel ? 0 : std::uint64_t{1} << (level * kBits);
  }

  std::atomic<std::uint64_t> counts_{0};
};

/// For timesheets, UsageMeters and the histogram of scheduling delay: see events.h.
struct Usage {
  Nanos wokenAt = 0;            ///< Until it runs; 0 if the wake-up was not timed.
  Timesheet* sheets = nullptr;  ///< The newest of those that it has linked.
  WakeUp wakeUp;
  std::uint64_t preemptions = 0;
  Nanos cpuTime = 0;                 ///< While metered and running: less its thread's CPU clock.
  std::uint8_t wakeWeight = 0;       ///< How many wake-ups `wokenAt` stands for in the histogram.
  Phase parkedOn = Phase::kRunning;  ///< Unless that: see ParkedOn.
  std::uint16_t meters = 0;

  void forEachSheet(auto change) const noexcept {
    for (Timesheet* sheet = sheets; sheet != nullptr; sheet = sheet->older()) change(*sheet);
  }
};

struct Origin {
  Relaxed<std::uint64_t> id;
  Relaxed<Nanos> bornAt;  ///< On the coarse clock.
  Entry entry = nullptr;
  void* callable = nullptr;
};

struct alignas(kCacheLine) G {
  Links<G> links;
  Sched* sched = nullptr;
  M* m = nullptr;  ///< While it runs or is held.
  std::atomic<GState> state{GState::kDead};
  Relaxed<WaitReason> reason;
  Relaxed<Label> label;
  Relaxed<Level> queuedIn;          ///< While it is runnable: a level, kTaken or kOnItsWay.
  Relaxed<std::uint32_t> sections;  ///< Open Sections. Its thread's signal handler reads this.
  Relaxed<std::uint32_t> pure;      ///< Open pure regions.

  Binding binding;
  Stack stack;
  Loans loans;
  Account account;
  Carried carried;
  Usage usage;
  Origin origin;
  LocalValue* locals = nullptr;

  /// For moves that nobody else can be making at the same time.
  template <GState kFrom, GState kTo>
  void become() noexcept {
    static_assert(mayBecome(kFrom, kTo));
    GORT_CHECK(state.load(std::memory_order_relaxed) == kFrom, "a goroutine is in the wrong state");
    state.store(kTo, std::memory_order_release);
  }

  /// From kWaiting to kRunnable. [trim-or-wake] This CAS and StackPool's exclude each other.
  void wake() noexcept {
    GState expected = GState::kWaiting;
    if (!state.compare_exchange_strong(expected, GState::kRunnable)) wakeAfterTrim();
  }

 private:
  void wakeAfterTrim() noexcept;
};
static_assert(kSanitized || sizeof(G) == 5 * kCacheLine,
              "a million parked goroutines pay for each line");

std::string_view nameOf(WaitReason reason) noexcept;

/// Null on a plain thread, on an M's own stack, and inside blocking().
inline G* currentG() noexcept { return static_cast<G*>(arch::loadCurrentG()); }
inline void setCurrentG(G* g) noexcept { arch::storeCurrentG(g); }

}  // namespace gort::detail
