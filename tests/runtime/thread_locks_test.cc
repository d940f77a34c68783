// Locks that know their owner by its thread, held across a wait.
#include <gmock/gmock.h>
#include <pthread.h>
#include <threads.h>

#include <latch>
#include <mutex>
#include <shared_mutex>

#include "plain_library.h"
#include "support/runtime_test.h"

namespace gort::test {
namespace {

using Body = std::function<void()>;
using Locking = std::function<void(const Body&)>;

GORT_AT_EVERY_P_COUNT(ThreadLocks);

/// Eight goroutines sleep, yield and block inside the lock, beside others that want their threads.
void expectExclusion(const Locking& underLock) {
  constexpr int kRounds = 10;
  std::atomic<int> inside = 0, rounds = 0, ownersThread = 0;
  WaitGroup group;
  for (int i = 0; i < 8; ++i) {
    group.go([&] {
      for (int round = 0; round < kRounds; ++round) {
        underLock([&] {
          EXPECT_EQ(++inside, 1);
          const int thread = ownersThread = threadId();
          sleep(50us);
          yield();
          blocking([] { ::usleep(50); });
          EXPECT_EQ(threadId(), thread);
          ownersThread = 0;
          --inside;
        });
        ++rounds;
      }
    });
  }
  while (rounds < 8 * kRounds) {
    EXPECT_NE(threadId(), ownersThread.load());
    sleep(30us);
  }
  group.wait();
  EXPECT_EQ(stats().lockOwners, 0);
  EXPECT_EQ(stats().lockWaiters, 0);
}

template <class Mutex>
void expectExclusionBy() {
  Mutex mutex;
  expectExclusion([&](const Body& body) {
    const std::lock_guard held(mutex);
    body();
  });
}

TEST_P(ThreadLocks, StandardMutexesExclude) {
  run([] {
    expectExclusionBy<std::mutex>();
    expectExclusionBy<std::recursive_mutex>();
    expectExclusionBy<std::shared_mutex>();
  });
}

TEST_P(ThreadLocks, SoDoTriedAndTimedOnes) {
  run([] {
    std::recursive_timed_mutex mutex;
    expectExclusion([&](const Body& body) {
      while (!mutex.try_lock()) sleep(20us);
      body();
      mutex.unlock();
    });
    expectExclusion([&](const Body& body) {
      ASSERT_TRUE(mutex.try_lock_until(std::chrono::system_clock::now() + 1h));
      body();
      mutex.unlock();
    });
    if (GORT_TSAN) return;  // it does not know pthread_mutex_clocklock
    std::shared_timed_mutex shared;
    expectExclusion([&](const Body& body) {
      ASSERT_TRUE(mutex.try_lock_for(1h) && shared.try_lock_for(1h));
      body();
      mutex.unlock();  // out of order
      shared.unlock();
    });
  });
}

TEST_P(ThreadLocks, SoDoThoseOfCAndOfLibraries) {
  run([] {
    expectExclusion(underLibrarysLock);
    expectExclusion([](const Body& body) { ::flockfile(stdin), body(), ::funlockfile(stdin); });
    mtx_t mutex;
    ASSERT_EQ(::mtx_init(&mutex, mtx_plain | mtx_recursive), thrd_success);
    expectExclusion([&](const Body& body) {
      ASSERT_EQ(::mtx_lock(&mutex), thrd_success);
      body();
      ASSERT_EQ(::mtx_unlock(&mutex), thrd_success);
    });
    ::mtx_destroy(&mutex);
  });
}

TEST_P(ThreadLocks, ASpinningWaiterLetsTheOwnerRun) {
  run([] {
    pthread_spinlock_t lock{};
    ASSERT_EQ(::pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE), 0);
    bool entered = false;
    ::pthread_spin_lock(&lock);
    auto waiter =
        async([&] { ::pthread_spin_lock(&lock), entered = true, ::pthread_spin_unlock(&lock); });
    await([] { return stats().lockWaiters == 1; });
    EXPECT_FALSE(entered);
    ::pthread_spin_unlock(&lock);
    waiter.get();
    EXPECT_TRUE(entered);
  });
}

TEST_P(ThreadLocks, ReadersShareAcrossAWaitAndKeepAWriterOut) {
  run([] {
    std::shared_mutex mutex;
    Semaphore leave(0);
    std::atomic<int> readers = 0;
    WaitGroup group;
    for (int i = 0; i < 5; ++i) {
      group.go([&] {
        const std::shared_lock held(mutex);
        ++readers;
        leave.acquire();
        --readers;
      });
    }
    await([] { return stats().lockOwners == 5; });
    group.go([&] {
      const std::lock_guard held(mutex);
      EXPECT_EQ(readers, 0);
    });
    await([] { return stats().lockWaiters == 1; });
    leave.release(5);
    group.wait();
  });
}

TEST_P(ThreadLocks, ManyAtOnceMayBeReleasedInAnyOrder) {
  run([] {
    std::array<std::recursive_mutex, 9> mutexes;
    for (auto& each : mutexes) each.lock();
    const int thread = threadId();
    const auto ownersWhileParked = [] {
      return async([] { return sleep(1ms), stats().lockOwners; }).get();
    };
    for (const int index : {2, 8, 0, 5, 1, 7, 3, 6, 4}) {
      await([&] { return ownersWhileParked() == 1; });
      EXPECT_EQ(threadId(), thread);
      mutexes[index].unlock();
    }
    EXPECT_EQ(ownersWhileParked(), 0);
  });
}

/// Sixteen goroutines race to `initialise`, which waits, and throws the first time.
void expectOnce(const Locking& initialise) {
  std::atomic<int> tries = 0, failed = 0;
  bool done = false;
  WaitGroup group;
  for (int i = 0; i < 16; ++i) {
    group.go([&] {
      try {
        initialise([&] {
          const int thread = threadId();
          sleep(2ms);
          EXPECT_TRUE(threadId() == thread || GORT_TSAN);  // which has its own guard for statics
          // TSan's pthread_once does not survive an exception.
          if (++tries == 1 && !GORT_TSAN) throw std::runtime_error("not yet");
          done = true;
        });
        EXPECT_TRUE(done);
      } catch (const std::runtime_error&) {
        ++failed;
      }
    });
  }
  group.wait();
  EXPECT_EQ(failed, GORT_TSAN ? 0 : 1);
  EXPECT_EQ(tries, failed + 1);
}

TEST_P(ThreadLocks, CallOnceMayWait) {
  run([] {
    std::once_flag once;
    expectOnce([&](const Body& body) { std::call_once(once, body); });
  });
}

TEST_P(ThreadLocks, AStaticsInitialiserMayWait) {
  // In a child, since a static is made once in a process.
  const auto inChild = [this] {
    run([] {
      expectOnce([](const Body& body) { [[maybe_unused]] static const int kMade = (body(), 1); });
    });
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(inChild(), testing::ExitedWithCode(0), "");
}

TEST_P(ThreadLocks, ALockThatOutlivesItsGoroutinePassesToNobody) {
  if (GORT_TSAN) GTEST_SKIP() << "it reports the lock";
  std::recursive_mutex leaked;
  run([&] {
    async([&] { leaked.lock(); }).get();
    for (int i = 0; i < 100; ++i) EXPECT_FALSE(async([&] { return leaked.try_lock(); }).get());
  });
}

std::atomic<int> warnings = 0;

// The owner waits for a goroutine that is queued behind more waiters than there may be threads.
TEST_P(ThreadLocks, TheCapOnThreadsCannotDeadlockTheOwner) {
  options.maxThreads = 8;
  options.onWarning = [](std::string_view text) noexcept {
    EXPECT_THAT(text, testing::HasSubstr("out of threads at 8"));
    EXPECT_THAT(text, testing::HasSubstr("maxThreads"));
    ++warnings;
  };
  warnings = 0;
  const Stats after = run([] {
    std::mutex mutex;
    std::atomic<int> arrived = 0;
    int served = 0;
    WaitGroup group;
    std::unique_lock owned(mutex);
    for (int i = 0; i < 10; ++i) {
      group.go([&] {
        ++arrived;
        const std::lock_guard held(mutex);
        ++served;
      });
    }
    async([&] { await([&] { return arrived == 10; }); }).get();
    owned.unlock();
    group.wait();
    EXPECT_EQ(served, 10);
  });
  EXPECT_EQ(warnings, 1);
  EXPECT_LE(after.threadsStarted, 14U);
}

TEST_P(ThreadLocks, NorOneThatBlocksItsThread) {
  options.maxThreads = 8;
  options.onWarning = [](std::string_view) noexcept {};
  run([] {
    std::mutex mutex;
    std::latch arrived(10);
    WaitGroup group;
    std::unique_lock owned(mutex);
    for (int i = 0; i < 10; ++i)
      group.go([&] { arrived.count_down(), (void)std::lock_guard(mutex); });
    blocking([&] { arrived.wait(); });
    owned.unlock();
    group.wait();
  });
}

TEST_P(ThreadLocks, NorOneWhoseWaitersSpin) {
  options.maxThreads = 8;
  options.onWarning = [](std::string_view) noexcept {};
  run([] {
    std::mutex mutex;
    std::atomic<bool> done = false;
    WaitGroup group;
    std::unique_lock owned(mutex);
    for (int i = 0; i < 2; ++i) group.go([&] { spinUntil(done); });
    for (int i = 0; i < 6; ++i) group.go([&] { const std::lock_guard held(mutex); });
    await([] { return stats().lockWaiters == 6; });
    done = true;
    owned.unlock();
    group.wait();
  });
}

TEST(ThreadLock, AThreadThatEndsBehindTheOwnerDoesNotStopNewOnes) {
  static std::mutex registry;
  static std::atomic<int> leaving;
  struct Registered {
    ~Registered() { ++leaving, (void)std::lock_guard(registry); }
  };
  leaving = 0;
  runToEnd({.procs = 1}, [] {
    const std::lock_guard owned(registry);
    go([] {
      lockOsThread();  // so it ends with the goroutine
      thread_local const Registered kThread;
    });
    await([] { return leaving == 1; });
    std::latch together(16);
    WaitGroup group;
    for (int i = 0; i < 16; ++i) group.go([&] { blocking([&] { together.arrive_and_wait(); }); });
    group.wait();
  });
}

TEST(ThreadLock, ARobustMutexReportsWhatItWouldOnAThread) {
  if (GORT_TSAN) GTEST_SKIP() << "it reports the lock";
  pthread_mutexattr_t robust;
  ::pthread_mutexattr_init(&robust);
  ::pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t mutex;
  ::pthread_mutex_init(&mutex, &robust);
  runToEnd({}, [&] {
    async([&] { ::pthread_mutex_lock(&mutex); }).get();
    ASSERT_EQ(::pthread_mutex_lock(&mutex), EOWNERDEAD);
    ::pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 2; ++i) EXPECT_EQ(::pthread_mutex_lock(&mutex), ENOTRECOVERABLE);
  });
}

TEST_P(ThreadLocks, AnOwnerThatWaitsForATimerNeedsNoThreadPastTheCap) {
  options.maxThreads = 8;
  options.onWarning = [](std::string_view) noexcept {};
  const Stats after = run([] {
    std::mutex mutex;
    int served = 0;
    WaitGroup group;
    for (int i = 0; i < 200; ++i) {
      group.go([&] {
        const std::lock_guard held(mutex);
        sleep(100us);
        ++served;
      });
    }
    group.wait();
    EXPECT_EQ(served, 200);
  });
  EXPECT_LE(after.threadsStarted, 12U);  // it gives way where the machine stalls for 50 ms
}

TEST(LockOwner, IsNotPreemptedBeforeItsUnlock) {
  constexpr auto kGrace = 100ms;
  runToEnd({.procs = 1, .handoff = false, .timeSlice = 1s, .firstSlice = kGrace}, [&] {
    std::mutex mutex;
    std::atomic<bool> ran = false;
    Semaphore gate(0);
    auto urgent = async([&] { gate.acquire(), ran = true; });
    yield();
    burn(2 * kGrace);
    const auto locked = Clock::now();
    {
      const std::lock_guard held(mutex);
      std::jthread([&] { gate.release(); }).join();
      burn(10ms);
      EXPECT_TRUE(!ran || Clock::now() - locked >= kGrace);
    }
    spinUntil(ran);
  });
}

TEST(LockOwner, IsPreemptedIfItTakesTooLong) {
  runToEnd({.procs = 1}, [] {
    std::mutex mutex;
    std::atomic<bool> ran = false;
    const std::lock_guard held(mutex);
    const int thread = threadId();
    auto other = async([&] {
      EXPECT_NE(threadId(), thread);
      ran = true;
    });
    spinUntil(ran);
    EXPECT_EQ(threadId(), thread);
    other.get();
  });
}

}  // namespace
}  // namespace gort::test
