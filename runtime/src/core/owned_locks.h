// The pthread locks that a thread owns, and who waits for them: see sched/thread_locks.h.
#pragma once

#include <array>

#include "core/g.h"
#include "core/sched_lock.h"

namespace gort::detail {

struct M;

/// An M's. Its signal handler uses it too, so any order of the two must leave it right.
class OwnedLocks {
 public:
  bool any() const noexcept { return count_ > 0; }
  int count() const noexcept { return count_; }

  void add(const void* lock) noexcept {
    const int count = count_;
    if (count < kNamed) names_[count] = lock;
    count_ = count + 1;
    signalFence();
  }

  /// Ignores a lock that another thread took. Returns true if none is left that could put off a
  /// preemption.
  bool remove(const void* lock) noexcept {
    signalFence();
    const int last = count_ - 1;
    if ((last < 0 || last >= kNamed || names_[last] != lock) && !forget(lock, last)) return false;
    count_ = last;
    signalFence();
    if (last > outlasted_) return false;
    outlasted_ = last;
    return true;
  }

  /// Calls `visit` on the outermost few. From another thread only while `stopped`.
  void forEach(auto visit) const noexcept {
    for (int i = 0; i < std::min<int>(count_, kNamed); ++i) visit(names_[i].get());
  }

  bool mayPutOff() const noexcept { return count_ > outlasted_; }
  /// Those that it owns now have had their grace, and get no other.
  void outlast() noexcept { outlasted_ = count_.get(), putOffUntil = 0; }

  void clear() noexcept { count_ = 0, outlast(); }

  bool waiting = false;        ///< In a LockWait.
  Relaxed<Nanos> putOffUntil;  ///< While a preemption waits for an unlock.
  /// What its G has borrowed for them. While `stopped`, whoever has the scheduler's lock writes it.
  std::atomic<Level> borrowed{kLastLevel};
  bool stopped GORT_GUARDED_BY(schedLock) = false;  ///< Its G is held, parked or runnable.

 private:
  static constexpr int kNamed = 4;

  // For an unlock that is out of order. Null stands for a lock that had no room for its name.
  [[gnu::noinline]] bool forget(const void* lock, int last) noexcept {
    for (const void* name : {lock, static_cast<const void*>(nullptr)}) {
      for (int i = 0; i <= std::min(last, kNamed - 1); ++i) {
        if (names_[i] != name) continue;
        names_[i] = last < kNamed ? names_[last].get() : nullptr;
        return true;
      }
      if (last >= kNamed) return true;
    }
    return false;
  }

  Relaxed<int> count_;
  Relaxed<int> outlasted_;
  std::array<Relaxed<const void*>, kNamed> names_;
};

/// By a hash of the lock's address. A collision lends a level wrongly, or fails to, and no more.
///
/// [wait-or-see] A waiter counts itself and then reads the owner; an owner that stops names itself
/// and then reads the counts. All four are sequentially consistent, so one sees the other.
class LockTable {
 public:
  struct Slot {
    Loans waiters;
    std::atomic<M*> stoppedOwner{nullptr};  ///< The last; it may have run since.
  };

  Slot& operator[](const void* lock) noexcept {
    return slots_[reinterpret_cast<std::uintptr_t>(lock) * 0x9E37'79B9'7F4A'7C15 >> 56];
  }

  /// Threads that goroutines keep: while they wait with a lock, and while they wait for one.
  std::atomic<int> owners{0}, waiters{0};

 private:
  std::array<Slot, 256> slots_;
};

}  // namespace gort::detail
