// Every way in which C and C++ take a lock that belongs to a thread: see sched/thread_locks.h.
//
// These run on every thread, and before main. On a plain one they only call on.
#include <cxxabi.h>
#include <gort/internal/syscall.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "libc/next.h"
#include "sched/thread_locks.h"

namespace gort::detail {
namespace {

// Of a waiter that lets go again. Then it keeps the lock, so that it cannot starve.
constexpr int kMostRetries = 8;

/// What a family of lock functions returns.
struct Codes {
  int busy;
  int alsoTaken;
  constexpr bool meanTaken(int result) const noexcept { return result == 0 || result == alsoTaken; }
};
constexpr Codes kPthread{EBUSY, EOWNERDEAD};
constexpr Codes kC11{thrd_busy, thrd_success};

template <class Take>
[[gnu::noinline]] int waitFor(M& m, const void* lock, Take take) noexcept {
  const LockWait wait(m, lock);
  return take();
}

// It is counted first, so that no preemption falls between the taking and the counting.
template <Codes kCodes = kPthread, class Lock>
int tryToTake(int (*tryLock)(Lock*), Lock* lock) noexcept {
  M* m = currentM();
  if (m == nullptr) return tryLock(lock);
  const auto* name = const_cast<const std::remove_cv_t<Lock>*>(lock);
  m->locks.add(name);
  const int result = tryLock(lock);
  if (!kCodes.meanTaken(result)) noteUnlock(*m, name);
  return result;
}

template <Codes kCodes, class Lock, class Take>
[[gnu::noinline]] int contend(M& m, int (*tryLock)(Lock*), Lock* lock, Take take,
                              int (*unlock)(Lock*)) noexcept {
  const auto* name = const_cast<const std::remove_cv_t<Lock>*>(lock);
  for (int left = kMostRetries;; --left) {
    {
      const LockWait wait(m, name);
      while (tryLock != nullptr && wait.spin()) {
        if (const int result = tryLock(lock); result != kCodes.busy) return result;
      }
      const int result = take();
      if (result != 0 || unlock == nullptr || left == 0 || !wait.wouldHoldUpOthers()) return result;
      unlock(lock);
      m.locks.remove(name);
    }
    m.locks.add(name);
    if (tryLock == nullptr || shouldGiveWay(m, name)) continue;
    if (const int result = tryLock(lock); result != kCodes.busy) return result;
  }
}

/// `unlock` is for a wait with no deadline, which may start over.
template <Codes kCodes = kPthread, class Lock, class Take>
int acquire(int (*tryLock)(Lock*), Lock* lock, Take take, int (*unlock)(Lock*) = nullptr) noexcept {
  M* m = currentM();
  if (m == nullptr) return take();
  const auto* name = const_cast<const std::remove_cv_t<Lock>*>(lock);
  m->locks.add(name);
  int result = tryLock == nullptr || shouldGiveWay(*m, name) ? kCodes.busy : tryLock(lock);
  if (result == kCodes.busy) result = contend<kCodes>(*m, tryLock, lock, take, unlock);
  if (!kCodes.meanTaken(result)) noteUnlock(*m, name);
  return result;
}

template <class Lock>
int release(int (*unlock)(Lock*), Lock* lock) noexcept {
  const int result = unlock(lock);
  if (M* m = currentM(); m != nullptr && result == 0) {
    noteUnlock(*m, const_cast<const std::remove_cv_t<Lock>*>(lock));
  }
  return result;
}

/// For a call that locks and unlocks by itself, and may throw in between.
class Owning {
 public:
  explicit Owning(const void* lock) noexcept : m_(currentM()), lock_(lock) {
    if (m_ != nullptr) m_->locks.add(lock_);
  }
  ~Owning() {
    if (m_ != nullptr) noteUnlock(*m_, lock_);
  }
  Owning(const Owning&) = delete;
  Owning& operator=(const Owning&) = delete;

 private:
  M* m_;
  const void* lock_;
};

// glibc's trylock can fail on a robust mutex and yet leave it taken, so such a one is not tried.
int (*tryLockFor(const pthread_mutex_t* lock) noexcept)(pthread_mutex_t*) {
  constexpr int kRobust = 16;
  return (lock->__data.__kind & kRobust) != 0 ? nullptr : GORT_NEXT(pthread_mutex_trylock);
}

int tryLockFile(FILE* file) noexcept { return GORT_NEXT(ftrylockfile)(file) == 0 ? 0 : EBUSY; }
int unlockFile(FILE* file) noexcept { return GORT_NEXT(funlockfile)(file), 0; }

/// The guard of a static variable, as the Itanium C++ ABI has it. There may be no other definition
/// to call on to. The bits and the futex are those of libstdc++, which may share a guard with us.
class StaticGuard {
 public:
  bool begin() noexcept {
    M* m = currentM();
    if (m != nullptr) m->locks.add(this);
    for (;;) {
      std::uint32_t seen = 0;
      if (word_.compare_exchange_strong(seen, kPending, std::memory_order_acquire)) return true;
      if ((seen & kDone) != 0) break;
      if (!word_.compare_exchange_strong(seen, kPending | kAwaited)) continue;
      const auto sleep = [this] {
        return static_cast<int>(rawSyscall(SYS_futex, &word_, FUTEX_WAIT, kPending | kAwaited, 0));
      };
      m != nullptr ? waitFor(*m, this, sleep) : sleep();
    }
    if (m != nullptr) noteUnlock(*m, this);
    return false;
  }

  void end(bool done) noexcept {
    const std::uint32_t before = word_.exchange(done ? kDone : 0, std::memory_order_release);
    if ((before & kAwaited) != 0) rawSyscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX);
    if (M* m = currentM()) noteUnlock(*m, this);
  }

 private:
  static constexpr std::uint32_t kDone = 1, kPending = 1 << 8, kAwaited = 1 << 16;

  std::atomic<std::uint32_t> word_;
};

}  // namespace

void linkLocks() noexcept {}

}  // namespace gort::detail

using namespace gort::detail;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names

GORT_IN_FRONT int pthread_mutex_lock(pthread_mutex_t* lock) noexcept {
  return acquire(
      tryLockFor(lock), lock, [=] { return GORT_NEXT(pthread_mutex_lock)(lock); },
      GORT_NEXT(pthread_mutex_unlock));
}
GORT_IN_FRONT int pthread_mutex_trylock(pthread_mutex_t* lock) noexcept {
  return tryToTake(GORT_NEXT(pthread_mutex_trylock), lock);
}
GORT_IN_FRONT int pthread_mutex_timedlock(pthread_mutex_t* lock, const timespec* by) noexcept {
  return acquire(tryLockFor(lock), lock,
                 [=] { return GORT_NEXT(pthread_mutex_timedlock)(lock, by); });
}
GORT_IN_FRONT int pthread_mutex_clocklock(pthread_mutex_t* lock, clockid_t clock,
                                          const timespec* by) noexcept {
  return acquire(tryLockFor(lock), lock,
                 [=] { return GORT_NEXT(pthread_mutex_clocklock)(lock, clock, by); });
}
GORT_IN_FRONT int pthread_mutex_unlock(pthread_mutex_t* lock) noexcept {
  return release(GORT_NEXT(pthread_mutex_unlock), lock);
}

#define GORT_RWLOCK_SIDE(side)                                                                     \
  GORT_IN_FRONT int pthread_rwlock_##side(pthread_rwlock_t* lock) noexcept {                       \
    return acquire(                                                                                \
        GORT_NEXT(pthread_rwlock_try##side), lock,                                                 \
        [=] { return GORT_NEXT(pthread_rwlock_##side)(lock); }, GORT_NEXT(pthread_rwlock_unlock)); \
  }                                                                                                \
  GORT_IN_FRONT int pthread_rwlock_try##side(pthread_rwlock_t* lock) noexcept {                    \
    return tryToTake(GORT_NEXT(pthread_rwlock_try##side), lock);                                   \
  }                                                                                                \
  GORT_IN_FRONT int pthread_rwlock_timed##side(pthread_rwlock_t* lock,                             \
                                               const timespec* by) noexcept {                      \
    return acquire(GORT_NEXT(pthread_rwlock_try##side), lock,                                      \
                   [=] { return GORT_NEXT(pthread_rwlock_timed##side)(lock, by); });               \
  }                                                                                                \
  GORT_IN_FRONT int pthread_rwlock_clock##side(pthread_rwlock_t* lock, clockid_t clock,            \
                                               const timespec* by) noexcept {                      \
    return acquire(GORT_NEXT(pthread_rwlock_try##side), lock,                                      \
                   [=] { return GORT_NEXT(pthread_rwlock_clock##side)(lock, clock, by); });        \
  }
GORT_RWLOCK_SIDE(rdlock)
GORT_RWLOCK_SIDE(wrlock)
GORT_IN_FRONT int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return release(GORT_NEXT(pthread_rwlock_unlock), lock);
}

GORT_IN_FRONT int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return acquire(GORT_NEXT(pthread_spin_trylock), lock,
                 [=] { return GORT_NEXT(pthread_spin_lock)(lock); });
}
GORT_IN_FRONT int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return tryToTake(GORT_NEXT(pthread_spin_trylock), lock);
}
GORT_IN_FRONT int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  return release(GORT_NEXT(pthread_spin_unlock), lock);
}

GORT_IN_FRONT int mtx_lock(mtx_t* lock) {
  return acquire<kC11>(
      GORT_NEXT(mtx_trylock), lock, [=] { return GORT_NEXT(mtx_lock)(lock); },
      GORT_NEXT(mtx_unlock));
}
GORT_IN_FRONT int mtx_trylock(mtx_t* lock) { return tryToTake<kC11>(GORT_NEXT(mtx_trylock), lock); }
GORT_IN_FRONT int mtx_timedlock(mtx_t* lock, const timespec* by) {
  return acquire<kC11>(GORT_NEXT(mtx_trylock), lock,
                       [=] { return GORT_NEXT(mtx_timedlock)(lock, by); });
}
GORT_IN_FRONT int mtx_unlock(mtx_t* lock) { return release(GORT_NEXT(mtx_unlock), lock); }

GORT_IN_FRONT void flockfile(FILE* file) noexcept {
  acquire(tryLockFile, file, [=] { return GORT_NEXT(flockfile)(file), 0; });
}
GORT_IN_FRONT int ftrylockfile(FILE* file) noexcept { return tryToTake(tryLockFile, file); }
GORT_IN_FRONT void funlockfile(FILE* file) noexcept { release(unlockFile, file); }

GORT_IN_FRONT int pthread_once(pthread_once_t* once, void (*function)()) {
  const Owning owning(once);
  return GORT_NEXT(pthread_once)(once, function);
}
GORT_IN_FRONT void call_once(once_flag* once, void (*function)()) {
  const Owning owning(once);
  GORT_NEXT(call_once)(once, function);
}

// Weak in every build, since TSan's are not.
#define GORT_GUARD_FUNCTION extern "C" [[gnu::visibility("default"), gnu::weak]]
GORT_GUARD_FUNCTION int __cxa_guard_acquire(__cxxabiv1::__guard* guard) {
  return reinterpret_cast<StaticGuard*>(guard)->begin() ? 1 : 0;
}
GORT_GUARD_FUNCTION void __cxa_guard_release(__cxxabiv1::__guard* guard) noexcept {
  reinterpret_cast<StaticGuard*>(guard)->end(true);
}
GORT_GUARD_FUNCTION void __cxa_guard_abort(__cxxabiv1::__guard* guard) noexcept {
  reinterpret_cast<StaticGuard*>(guard)->end(false);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
