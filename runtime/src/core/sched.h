// What one run() shares. Each part says who may do what with it.
// Go counterpart: schedt.
#pragma once

#include "core/alarm.h"
#include "core/global_queue.h"
#include "core/netpoll.h"
#include "core/pacing.h"
#include "core/procs.h"
#include "core/stack_pool.h"
#include "core/threads.h"
#include "policy/modes.h"

namespace gort::detail {

struct Settings {
  explicit Settings(const Options& chosen) noexcept;

  Modes modes() const noexcept { return {preempt, handoff, slices}; }
  bool demand() const noexcept { return preempt == Preempt::kDemand; }

  // These two may change between any two reads. Every mode serves every level, so a G that was
  // queued under one is not stranded by the next.
  Relaxed<Preempt> preempt;
  Relaxed<bool> handoff;
  const bool hintsKernel;   ///< See sched/kernel_hints.h.
  const std::uint16_t run;  ///< Tells this run from those before it.
  const Slices slices;
  const Options options;
};

/// Whether the scheduler runs, stands still or has ended.
class World {
 public:
  /// No idle P may be taken.
  bool isStopping() const noexcept { return stopping_; }
  /// No P will be given out again.
  bool isOver() const noexcept { return over_; }
  /// run()'s function has returned.
  bool isDraining() const noexcept GORT_REQUIRES(schedLock) { return draining_; }
  /// The Gs that lost their Ps have yet to stop, which sysmon sees to.
  bool awaitsLostGs() const noexcept { return awaitsLostGs_; }

  /// False if another stop is under way.
  bool stop() noexcept GORT_REQUIRES(schedLock) { return !stopping_ && (stopping_ = true); }
  void awaitLostGs(bool on) noexcept GORT_REQUIRES(schedLock) { awaitsLostGs_ = on; }
  void restart() noexcept GORT_REQUIRES(schedLock) { stopping_ = false; }
  void drain() noexcept GORT_REQUIRES(schedLock) { draining_ = true; }
  void end() noexcept GORT_REQUIRES(schedLock) { stopping_ = true, over_ = true; }

  Note stopped;  ///< For whoever stops it.

 private:
  Relaxed<bool> stopping_, over_, awaitsLostGs_;
  bool draining_ GORT_GUARDED_BY(schedLock) = false;
};

/// The Gs that keep a thread while they have no P: held by preemption, or lost in a blocking call.
struct Detached {
  Relaxed<int> held;  ///< Changes under the scheduler's lock.
  int lost GORT_GUARDED_BY(schedLock) = 0;
  /// The last comes first: see sched/convoy.h.
  List<M> heldInLibc GORT_GUARDED_BY(schedLock);
  /// Of the last that ran for lack of a free M.
  Level lastResumedLevel GORT_GUARDED_BY(schedLock) = 0;
  Relaxed<Nanos> convoyUntil;  ///< sysmon's. Until then, Gs are blocking on locks of held Gs.
};

/// How the caller of run() is woken.
struct Doorbell {
  Note note;
  std::atomic<bool> atNextDispatch{false};  ///< Which sysmon always follows with a check.

  /// From sysmon.
  void ringIfAsked() noexcept {
    if (atNextDispatch.load() && atNextDispatch.exchange(false)) note.post();
  }
};

struct Totals {
  std::atomic<std::uint64_t> ids{0}, outsideSpawns{0};
  std::atomic<std::uint64_t> lockedRuns{0};  ///< Dispatches of Gs that had kept their Ms.
  Counter handoffs;                          ///< Under the scheduler's lock.
  Counter signals, sysmonChecks;             ///< sysmon's.
  Counter threadsStarted, stacksTrimmed;     ///< The housekeeper's.
};

struct Sched {
  explicit Sched(const Options& chosen);

  /// Of every queue.
  Levels levelsWithWork() const noexcept;
  /// Whether any queue has a G that may run.
  bool anyWork() const noexcept { return (levelsWithWork() & ~pacing.paused()) != 0; }
  /// Of the queues that `p` takes from.
  Levels waitingFor(const P& p) const noexcept { return p.queue.levels() | global.levels(); }
  Nanos firstTimer() const noexcept;
  /// Whether every G is parked or dead.
  bool isStill() const noexcept GORT_REQUIRES(schedLock) {
    return procs.busy() == 0 && detached.lost == 0 && levelsWithWork() == 0;
  }
  /// Whether a lock's owner waits, and no M is free to find out when it can go on.
  bool ownersAreStranded() const noexcept { return threads.areShort() && lockTable.owners > 0; }
  /// Whether a G waits for a socket or a timer, and so would suffer from the CPU quota.
  bool needsPacing() const noexcept;
  /// The sum of one of the Ps' counters.
  std::uint64_t total(Counter Counters::*counter) const noexcept;

  // Read on every dispatch, and rarely written.
  Settings settings;
  World world;
  Pacing pacing;
  Relaxed<bool> mayPutOffWakes;  ///< sysmon's, while it is relaxed. See policy/waking.h.

  Netpoll netpoll;
  alignas(kCacheLine) Alarm alarm;
  alignas(kCacheLine) std::atomic<int> spinners{0};
  alignas(kCacheLine) GlobalQueue global;
  Threads threads;
  Detached detached;
  LockTable lockTable;
  Doorbell housekeeper;
  Totals totals;
  StackPool stacks;
  Procs procs;
  Sched* olderAbandoned = nullptr;  ///< run()'s.
};

/// Holds schedLock. Wake-ups are made after unlocking: on one core the woken thread runs at once,
/// and would block.
class [[nodiscard]] GORT_THREAD_SAFETY(scoped_lockable) SchedLock {
 public:
  explicit SchedLock(Sched& sched) noexcept GORT_THREAD_SAFETY(acquire_capability(schedLock))
      : sched_(sched) {
    schedLock.lock();
  }
  ~SchedLock() GORT_THREAD_SAFETY(release_capability);
  SchedLock(const SchedLock&) = delete;
  SchedLock& operator=(const SchedLock&) = delete;

  Sched& sched() const noexcept { return sched_; }
  Sched* operator->() const noexcept { return &sched_; }

  void post(Note& note) noexcept;
  void interruptPoller() noexcept { interruptPoller_ = true; }

 private:
  Sched& sched_;
  std::array<Note*, 3> toRouse_;
  std::size_t rousing_ = 0;
  bool interruptPoller_ = false;
};

/// Lets a plain thread use the current scheduler, which run() does not free while a Visit lives.
class [[nodiscard]] Visit {
 public:
  Visit() noexcept;
  ~Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  /// Null outside run().
  Sched* sched() const noexcept { return sched_; }

  /// For run(). Closing waits for the visits under way.
  static void open(Sched& sched) noexcept;
  static void close() noexcept;

 private:
  Sched* sched_;
};

}  // namespace gort::detail
