// Goroutines and pthread locks, which know their owner by its thread. libc/locks.cc reports each
// lock and unlock, and from that:
//
//   - A G that waits while it owns one keeps its M, which runs no other G.
//   - A preemption waits for the unlock, for up to a first slice.
//   - A wait for one is a blocking call. If the owner has been stopped, the P is handed off at once
//     and the owner runs at the waiter's level.
//   - libc's queue knows no levels, and a sleeper loses to every thread that is awake. So a waiter
//     first spins for as long as it keeps its P anyway, and later levels let it go first.
//   - A waiter that wakes with the lock but must queue for a P lets go again. Otherwise every G
//     that ran before it would become a waiter too, and that convoy would never end.
//
// Not chosen: parking a waiter, to spare its thread. To C++ a lock is no place to change threads,
// and an allocator takes one in the middle of using its thread's cache.
// Java's virtual threads pin themselves in the same way.
#pragma once

#include "core/sched.h"

namespace gort::detail {

/// In the runtime, when asked to step aside. True if that is to wait for an unlock.
bool putOffForUnlock(M& m) noexcept;

[[gnu::cold]] void settleAfterUnlock(M& m) noexcept;

/// The M's thread has let go of `lock`, or has failed to get it.
inline void noteUnlock(M& m, const void* lock) noexcept {
  OwnedLocks& locks = m.locks;
  if (!locks.remove(lock)) return;
  if (locks.putOffUntil != 0 || locks.borrowed.load(std::memory_order_relaxed) != kLastLevel) {
    settleAfterUnlock(m);
  }
}

/// `m` owns locks, and its G is about to be queued or parked. Once it runs again, call the second.
void noteOwnerStops(SchedLock& lock, M& m) noexcept GORT_REQUIRES(schedLock);
void noteOwnerRuns(M& m) noexcept;

/// Lives around a park or a yield. Keeps the G on its M if that owns a lock.
class [[nodiscard]] KeepThreadIfOwner {
 public:
  explicit KeepThreadIfOwner(G& g) noexcept : g_(g.m->locks.any() ? &g : nullptr) {
    if (g_ != nullptr) [[unlikely]] {
      keep(*g_);
    }
  }
  ~KeepThreadIfOwner() {
    if (g_ != nullptr) [[unlikely]] {
      release(*g_);
    }
  }
  KeepThreadIfOwner(const KeepThreadIfOwner&) = delete;
  KeepThreadIfOwner& operator=(const KeepThreadIfOwner&) = delete;

 private:
  static void keep(G& g) noexcept;
  static void release(G& g) noexcept;

  G* g_;
};

/// The G ends while it owns a lock. Its thread must end too, or the next G there would be the
/// owner.
[[gnu::cold]] void endWithThread(G& g) noexcept;

[[gnu::cold]] bool hasEarlierWaiter(M& m, const void* lock) noexcept;

/// Whether to let a waiter have `lock` first. The M has counted it already.
inline bool shouldGiveWay(M& m, const void* lock) noexcept {
  return m.sched.lockTable.waiters.load(std::memory_order_relaxed) != 0 &&
         hasEarlierWaiter(m, lock);
}

/// Lives around the call that sleeps until `lock` is free, which the M has counted as its own.
class [[nodiscard]] LockWait {
 public:
  LockWait(M& m, const void* lock) noexcept;
  ~LockWait();
  LockWait(const LockWait&) = delete;
  LockWait& operator=(const LockWait&) = delete;

  /// Pauses until it is worth trying the lock again. Returns false when it is time to sleep.
  bool spin() const noexcept;
  /// Having got the lock: whether to let go of it, and try again after this wait.
  bool wouldHoldUpOthers() const noexcept;

 private:
  G* g_ = nullptr;
  LockTable::Slot* slot_ = nullptr;
  Level level_ = 0;
  bool spins_ = false;
  Nanos began_ = 0;
};

}  // namespace gort::detail
