// What happens around held goroutines: those that wait for their locks, and their threads' policy.
#include <sched.h>

#include <mutex>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

constexpr std::uint64_t kLockRounds = 40;

/// In each round a goroutine blocks on a mutex whose owner has been held to let it run.
std::uint64_t handoffsAmongLockWaiters(Preempt mode) {
  const auto rounds = [] {
    std::mutex mutex;
    for (std::uint64_t i = 0; i < kLockRounds; ++i) {
      std::atomic<bool> arrived = false;
      WaitGroup group;
      std::unique_lock owned(mutex);
      group.go([&] {
        arrived = true;
        const std::lock_guard held(mutex);
      });
      spinUntil(arrived);
      owned.unlock();
      group.wait();
    }
  };
  return runToEnd({.procs = 1, .preempt = mode, .timeSlice = 2ms}, rounds).handoffs;
}

TEST(Convoys, AWaiterForAHeldOwnerIsHeldInsteadOfLost) {
  if (GORT_TSAN) GTEST_SKIP() << "TSan keeps signals from a thread inside pthread_mutex_lock";
  EXPECT_LT(handoffsAmongLockWaiters(Preempt::kDemand), kLockRounds / 2);
  EXPECT_GT(handoffsAmongLockWaiters(Preempt::kGo), kLockRounds / 2);
}

TEST(Convoys, AWaiterForAPlainThreadOnlyLosesItsP) {
  std::mutex mutex;
  std::unique_lock owned(mutex);
  std::jthread runner([&] {
    runToEnd({.procs = 1}, [&] {
      std::atomic<bool> stop = false;
      std::atomic<bool> started = false;
      WaitGroup group;
      group.go([&] { started = true, spinUntil(stop); });
      await([&] { return started.load(); });
      const UsageMeter meter;
      const std::lock_guard held(mutex);
      EXPECT_LE(meter.preemptions(), 2U);  // on its way in and out, at most
      stop = true;
      group.wait();
    });
  });
  const auto isLost = [](const Snapshot::Thread& m) {
    return m.state == "lost" && m.goroutine == 1;
  };
  while (std::ranges::none_of(snapshot().threads, isLost)) std::this_thread::sleep_for(1ms);
  owned.unlock();
}

/// Whether any of four hogs finds its thread under SCHED_BATCH.
bool hogsBecomeBatch(bool hints) {
  std::atomic<bool> batch = false;
  runToEnd({.procs = 1, .timeSlice = 1ms, .shortKernelSlice = hints}, [&] {
    WaitGroup group;
    for (int i = 0; i < 4; ++i) {
      group.go([&] {
        while (stats().holds < 40) {
          if (::sched_getscheduler(0) == SCHED_BATCH) batch = true;
          burn(100us);
        }
        EXPECT_EQ(blocking([] { return ::sched_getscheduler(0); }), SCHED_OTHER);
      });
    }
    group.wait();
  });
  return batch;
}

TEST(KernelHints, ThreadsOfHeldGoroutinesAreBatchExceptInsideBlocking) {
  if (::sched_getscheduler(0) != SCHED_OTHER) GTEST_SKIP() << "the policy is not the default";
  EXPECT_TRUE(hogsBecomeBatch(true));
  EXPECT_FALSE(hogsBecomeBatch(false));
}

}  // namespace
}  // namespace gort::test
