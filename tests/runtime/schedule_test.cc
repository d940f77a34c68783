// The order of dispatch, stealing and waking, each by what it lets a goroutine see.
#include <gmock/gmock.h>
#include <gort/arch/cpu.h>

#include <vector>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

using testing::ElementsAre;

GORT_AT_EVERY_P_COUNT(Schedule);

TEST(Order, TheNewestGoroutineRunsNextAndTheRestInTurn) {
  std::vector<int> order;
  runToEnd(kInOrder, [&] {
    for (int i = 1; i <= 4; ++i) go([&order, i] { order.push_back(i); });
  });
  EXPECT_THAT(order, ElementsAre(4, 1, 2, 3));
}

TEST(Order, AWokenGoroutineGoesBeforeTheRing) {
  std::string order;
  Semaphore signal(0);
  runToEnd(kInOrder, [&] {
    go([&] { signal.acquire(), order += 'w'; });
    yield();
    go([&] { order += 'a'; });
    go([&] { order += 'b'; });
    signal.release();
  });
  EXPECT_EQ(order, "wab");
}

TEST(Order, YieldingGoroutinesAlternate) {
  std::string order;
  runToEnd(kInOrder, [&] {
    for (const char name : {'b', 'a'}) {
      go([&order, name] {
        for (int i = 0; i < 100; ++i) order += name, yield();
      });
    }
  });
  ASSERT_EQ(order.size(), 200U);
  EXPECT_EQ(std::ranges::adjacent_find(order), order.end()) << order;
}

TEST(Order, AYieldGivesWayToTheNewestGoroutineThoughTheTurnIsOver) {
  Options options = kInOrder;
  options.timeSlice = 1ms;
  runToEnd(options, [] {
    const UsageMeter meter;  // so that every run is timed
    for (int i = 0; i < 5; ++i) {
      burn(2ms);
      bool ran = false;
      const auto task = async([&] { ran = true; });
      yield();
      EXPECT_TRUE(ran);
    }
  });
}

TEST(Order, AFullRingSpillsItsOlderHalf) {
  runToEnd(kInOrder, [] {
    for (int i = 0; i < 257; ++i) go([] {});  // runnext and the whole ring
    EXPECT_EQ(snapshot().globalQueue, 0U);
    go([] {});
    EXPECT_EQ(snapshot().globalQueue, 129U);
    EXPECT_EQ(snapshot().procs[0].queued, 129U);
  });
}

TEST(Order, TheGlobalQueueGetsEverySixtyFirstSlice) {
  std::vector<int> order;
  runToEnd(kInOrder, [&] {
    for (int i = 0; i < 258; ++i) go([&order, i] { order.push_back(i); });
  });
  // The spill put 0 to 127 in the global queue. Without the rule they would all come last.
  const auto place = [&](int g) { return std::ranges::find(order, g) - order.begin(); };
  EXPECT_LE(place(0), 61);
  EXPECT_EQ(place(1) - place(0), 61);
  EXPECT_GT(place(2), place(255));
}

TEST(Order, TwoThatWakeEachOtherCannotStarveAThird) {
  bool thirdRan = false;
  int rounds = 0;
  Semaphore ping(0), pong(0);
  runToEnd(kInOrder, [&] {
    go([&] { thirdRan = true; });
    go([&] {
      for (bool last = false; !last; pong.release()) ping.acquire(), last = rounds < 0;
    });
    while (!thirdRan) ++rounds, ping.release(), pong.acquire();
    EXPECT_GT(rounds, 8) << "the pair should have gone first, through runnext";
    rounds = -1;
    ping.release(), pong.acquire();
  });
}

TEST_P(Schedule, EveryGoroutineOfATreeRunsOnce) {
  constexpr int kNodes = scaled(20'000);
  std::vector<std::atomic<int>> runs(kNodes);
  const std::function<void(int)> visit = [&](int node) {
    ++runs[node];
    for (int child = 4 * node + 1; child <= 4 * node + 4 && child < kNodes; ++child) {
      go([&visit, child] { visit(child); });
    }
  };
  const Stats stats = run([&] { visit(0); });
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), kNodes);
  EXPECT_EQ(stats.spawns, std::uint64_t{kNodes});
}

// With preemption off, they can meet only if idle Ps wake and steal, runnext included.
TEST_P(Schedule, IdlePsStealUntilAllAreBusy) {
  options.preempt = Preempt::kOff;
  options.handoff = false;
  std::atomic<int> arrived = 0;
  const auto meet = [&] {
    for (++arrived; arrived < options.procs;) ::usleep(50);
  };
  const Stats stats = run([&] {
    for (int i = 1; i < options.procs; ++i) go(meet);
    meet();
  });
  EXPECT_GE(stats.steals, static_cast<std::uint64_t>(options.procs - 1));
  EXPECT_EQ(stats.steals == 0, options.procs == 1);
}

TEST_P(Schedule, NoMoreRunAtOnceThanThereArePs) {
  options.preempt = Preempt::kOff;
  options.handoff = false;
  std::atomic<int> running = 0;
  std::atomic<bool> exceeded = false;
  run([&] {
    for (int i = 0; i < 64; ++i) {
      go([&] {
        if (++running > options.procs) exceeded = true;
        ::usleep(100);
        --running;
      });
    }
  });
  EXPECT_FALSE(exceeded);
}

TEST(Steal, AGoroutineMigratesWhenItsPIsTaken) {
  runToEnd({.procs = 2, .preempt = Preempt::kOff, .handoff = false}, [] {
    std::atomic<bool> moved = false;
    WaitGroup group;
    const int home = threadId();
    while (threadId() == home) {
      group.go([&] {
        if (threadId() == home) spinUntil(moved);
      });
      yield();
    }
    moved = true;
    group.wait();
    EXPECT_GT(stats().steals, 0U);
  });
}

// Each round lets every M go to sleep or come close to it. One lost wake-up hangs.
TEST_P(Schedule, APlainThreadsWakeUpIsNeverLost) {
  constexpr int kRounds = scaled(5'000);
  Semaphore toGoroutine(0), toThread(0);
  int rounds = 0;
  run([&] {
    std::jthread thread([&] {
      for (int i = 0; i < kRounds; ++i) toGoroutine.release(), toThread.acquire();
    });
    for (; rounds < kRounds; ++rounds) toGoroutine.acquire(), toThread.release();
    blocking([&] { thread.join(); });
  });
  EXPECT_EQ(rounds, kRounds);
}

TEST_P(Schedule, APlainThreadStartsGoroutines) {
  std::atomic<int> ran = 0;
  run([&] {
    blocking([&] {
      std::jthread([&] {
        WaitGroup group;
        for (int i = 0; i < 100; ++i) group.go([&, text = std::string(40, 'x')] { ++ran; });
        group.wait();
      });
    });
    EXPECT_EQ(ran, 100);
  });
}

// The idle P has no M, so only sysmon can make room for the newcomer.
TEST(ThreadCap, AGoroutineFromAPlainThreadRunsBesideAPureHog) {
  if (!arch::kHasAsyncPreempt || detail::kSanitized) GTEST_SKIP() << "a hold needs a second thread";
  runToEnd({.procs = 2, .maxThreads = 1}, [] {
    std::atomic<bool> computing = false;
    std::atomic<bool> ran = false;
    const std::jthread outside([&] {
      spinUntil(computing);
      // Until sysmon has gone to sleep.
      for (auto checks = ~0UL; checks != stats().sysmonLooks; ::usleep(150'000)) {
        checks = stats().sysmonLooks;
      }
      go([&] { ran = true; });
    });
    pure([&] { computing = true, spinUntil(ran); });
  });
}

// A spinner brings in another only when it finds work, so one G does not wake every P.
TEST(Spinning, OneReadyGoroutineAtATimeStartsFewThreads) {
  const Stats stats = runToEnd({.procs = 64, .preempt = Preempt::kOff, .handoff = false}, [] {
    for (int i = 0; i < 50; ++i) {
      go([] {});
      await([] {
        return std::ranges::count(snapshot().procs, "idle", &Snapshot::Proc::state) == 63;
      });
    }
  });
  EXPECT_LT(stats.threadsStarted, 32U);
}

}  // namespace
}  // namespace gort::test
