// What happens around held goroutines: those that wait for their locks, and their threads' policy.
#include <sched.h>

#include <mutex>

#include "support/levels.h"

namespace gort::test {
namespace {

TEST(Convoys, TheOwnerOfAPthreadLockRunsAtItsWaitersLevel) {
  std::vector<std::string> order;
  runToEnd(kByLevel, [&] {
    std::mutex mutex;
    Semaphore gate(0);
    WaitGroup group;
    for (const int level : {4, 8, 4}) {
      group.go([&, level] {
        std::unique_lock owned(mutex, std::defer_lock);
        sinkTo(level);
        if (level == 8) owned.lock();
        gate.acquire();
        order.emplace_back(level == 8 ? "owner" : "bystander");
      });
      yield();
    }
    gate.release(3);
    const std::lock_guard held(mutex);
    group.wait();
  });
  EXPECT_EQ(order, (std::vector<std::string>{"owner", "bystander", "bystander"}));
}

TEST(Convoys, WaitingForAPthreadLockForgivesNothing) {
  runToEnd(kByLevel, [] {
    std::mutex mutex;
    auto owner = async([&] {
      const std::lock_guard held(mutex);
      await([] { return stats().lockWaiters == 1; });
      sleep(5ms);
    });
    await([] { return stats().lockOwners == 1; });
    sinkTo(8);
    const auto before = detail::currentG()->account.job.service;
    const std::lock_guard held(mutex);
    EXPECT_GE(detail::currentG()->account.job.service, before);
  });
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
