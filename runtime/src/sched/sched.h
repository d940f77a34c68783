// The state that one run() shares, and the lock over most of it.
//
// Lock order: a wait queue or a P's timers, then the scheduler's lock, then the alarm's. Nothing
// here takes a libc lock, since a held goroutine may own any of them.
// Go counterpart: schedt.
#pragma once

#include <gort/internal/poller.h>

#include <boost/intrusive/list.hpp>
#include <memory>
#include <span>

#include "sched/global_queue.h"
#include "sched/p.h"
#include "sched/pacing.h"
#include "sched/policy.h"
#include "stack/stack_pool.h"
#include "sysmon/alarm.h"

namespace gort::detail {

using MList = boost::intrusive::list<
    M, boost::intrusive::member_hook<M, boost::intrusive::list_member_hook<>, &M::hook>>;

/// Idle Ms that are kept ready, so that a hold or a handoff need not wait for a new thread.
inline constexpr int kMinSpareMs = 2;
inline constexpr int kMaxSpareMs = 16;

struct Sched {
  explicit Sched(const Options& chosen);
  ~Sched();

  /// Every P that has ever been in use. Those past `procs` may still have timers.
  std::span<const std::unique_ptr<P>> allPs() const noexcept {
    return {ps.data(), madePs.load(std::memory_order_acquire)};
  }

  /// Of every queue.
  Levels levelsWithWork() const noexcept;
  /// Whether any queue has a G that may run.
  bool anyWork() const noexcept { return (levelsWithWork() & ~pacing.paused()) != 0; }
  /// Of the queues that `p` takes from.
  Levels waitingFor(const P& p) const noexcept { return p.levels() | global.levels(); }
  Nanos firstTimer() const noexcept;

  // Read on every dispatch, and rarely written.
  Policy policy;
  Relaxed<int> procs;      ///< Changes while the world is stopped.
  Relaxed<bool> over;      ///< Under the lock. No P will be given out again.
  Relaxed<bool> stopping;  ///< Under the lock. No idle P may be taken.
  std::atomic<Poller*> poller{nullptr};
  std::atomic<std::size_t> madePs{0};
  Relaxed<Nanos> convoyUntil;  ///< sysmon's. Until then, Gs are blocking on locks of held Gs.
  const Options options;
  const std::uint16_t number;  ///< Tells this run from those before it.
  const bool hintsKernel;
  Pacing pacing{*this};

  alignas(kCacheLine) Alarm alarm;

  alignas(kCacheLine) std::atomic<int> spinners{0};
  /// When the M that waits in the poller will wake by itself; 0 if no M waits there.
  std::atomic<Nanos> pollUntil{0};
  Relaxed<Nanos> lastPoll;
  Note standInPoller;  ///< Where that M waits while no socket is in use.

  // Under the lock. The Relaxed ones may be read without it.
  alignas(kCacheLine) Lock lock;
  GlobalQueue global;
  P* idleP = nullptr;
  Relaxed<int> idlePs;
  MList idleMs;
  MList goneMs;            ///< Their threads are ending, and the steward will join them.
  Relaxed<bool> shortOfM;  ///< An idle P has work, so the next free M takes it.
  Relaxed<int> threads;    ///< Ms, with those that are starting.
  int startingMs = 0;
  int lockedMs = 0;
  int spareTarget = kMinSpareMs;
  Relaxed<int> heldGs;
  G* lastHeld = nullptr;   ///< Of those that were not waiting for a lock. It may have run since.
  Level resumedLevel = 0;  ///< Of the last one that ran for lack of a free M.
  int lostMs = 0;
  Counter handoffs;
  bool draining = false;  ///< run()'s function has returned.
  Note worldStopped;
  Relaxed<bool> stoppingLost;  ///< sysmon clears it once the lost Gs have stopped too.

  int sysmonThreads = 0;  ///< Only the caller of run() uses it.
  Note steward;
  std::atomic<bool> stewardAsleep{false};
  Relaxed<bool> followsMachine;  ///< The number of Ps is ours to choose.
  std::atomic<M*> allMs{nullptr};
  std::atomic<std::uint64_t> nextGId{0};
  std::atomic<std::uint64_t> outsideSpawns{0};
  Counter signals, sysmonLooks, threadsStarted, stacksTrimmed;

  Sched* olderAbandoned = nullptr;
  StackPool stacks;
  std::array<std::unique_ptr<P>, kMaxProcs> ps;
};

/// Holds the scheduler's lock. A function that takes one as a parameter needs the lock.
///
/// Wake-ups are made after unlocking: on one core the woken thread runs at once, and would block.
class [[nodiscard]] SchedLock {
 public:
  explicit SchedLock(Sched& sched) noexcept : sched_(sched) { sched.lock.lock(); }
  ~SchedLock();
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

void interruptPoller(Sched& sched) noexcept;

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
