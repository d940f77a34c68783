// Who gives way to whom, and how, under each mode.
#include <gmock/gmock.h>
#include <gort/arch/cpu.h>

#include <cstring>
#include <vector>

#include "runtime/checked_code.h"
#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Preemption);

constexpr bool kCanSwitch = arch::kHasAsyncPreempt && !detail::kSanitized;

/// Fills every P with `hog`, which must end once `stop` is set, and has a sleeper set it.
void sleepBeside(int hogs, const std::function<void(const std::atomic<bool>&)>& hog) {
  std::atomic<bool> stop = false;
  std::atomic<int> started = 0;
  WaitGroup group;
  Semaphore gate(0);  // or the first would hold up the starting of the rest
  for (int i = 0; i < hogs; ++i) group.go([&] { gate.acquire(), ++started, hog(stop); });
  gate.release(hogs);
  await([&] { return started == hogs; });
  sleep(1ms);
  stop = true;
  group.wait();
}

void spinPurely(const std::atomic<bool>& stop) {
  pure([&] { spinUntil(stop); });
}

/// Whether another goroutine gets to run while `hog` computes on the only P. With `limited`, a
/// plain thread ends the hog after thirty time slices.
bool givesWay(Preempt mode, void (*hog)(const std::atomic<bool>&), bool limited = false) {
  std::atomic<bool> stop = false;
  bool gaveWay = false;
  runToEnd({.procs = 1, .preempt = mode, .handoff = false, .timeSlice = 2ms}, [&] {
    std::jthread limit;
    if (limited) limit = std::jthread([&] { std::this_thread::sleep_for(60ms), stop = true; });
    go([&] { gaveWay = !stop.exchange(true); });
    hog(stop);
    blocking([&] { limit = {}; });
  });
  return gaveWay;
}

void callRuntime(const std::atomic<bool>& stop) {
  Semaphore none(0);
  while (!stop) none.tryAcquire();
}

TEST(Modes, SignalsStopACallFreeLoop) {
  EXPECT_TRUE(givesWay(Preempt::kDemand, spinUntil));
  EXPECT_TRUE(givesWay(Preempt::kGo, spinUntil));
  EXPECT_GT(stats().signals, 0U);
}

TEST(Modes, CooperativeStopsOnlyCodeThatChecks) {
  EXPECT_TRUE(givesWay(Preempt::kCooperative, callCheckedFunctions));
  EXPECT_TRUE(givesWay(Preempt::kCooperative, callRuntime));
  EXPECT_EQ(stats().signals, 0U);
  EXPECT_FALSE(givesWay(Preempt::kCooperative, spinUntil, /*limited=*/true));
}

TEST(Modes, OffStopsNothing) {
  for (auto* hog : {spinUntil, callCheckedFunctions, callRuntime}) {
    EXPECT_FALSE(givesWay(Preempt::kOff, hog, /*limited=*/true));
    EXPECT_EQ(stats().switches + stats().holds + stats().signals, 0U);
  }
}

TEST(Modes, ACheckedPrologueSwitchesOnlyInPureCode) {
  const Options options{.procs = 1, .preempt = Preempt::kCooperative, .timeSlice = 1ms};
  EXPECT_GT(runToEnd(options, [] { sleepBeside(1, callCheckedFunctions); }).holds, 0U);
  const Stats stats = runToEnd(options, [] {
    sleepBeside(1, [](auto& stop) { pure([&] { callCheckedFunctions(stop); }); });
  });
  EXPECT_GT(kCanSwitch ? stats.switches : stats.holds, 0U);
}

TEST_P(Preemption, OrdinaryCodeIsHeldOnItsOwnThread) {
  options.handoff = false;  // or a hog that sleeps in a page fault loses its P instead
  for (const Preempt mode : {Preempt::kGo, Preempt::kDemand}) {
    options.preempt = mode;
    const Stats stats = run([&] {
      sleepBeside(options.procs + 2, [](auto& stop) {
        const int home = threadId();
        spinUntil(stop);
        EXPECT_EQ(threadId(), home);
      });
    });
    EXPECT_GE(stats.holds, 3U);
  }
}

TEST_P(Preemption, PureCodeIsSwitched) {
  options.handoff = false;
  const Stats stats = run([&] { sleepBeside(options.procs + 2, spinPurely); });
  EXPECT_GE(kCanSwitch ? stats.switches : stats.holds, 3U);
}

TEST(Switch, AThousandPureHogsNeedNoThreads) {
  if (!kCanSwitch) GTEST_SKIP() << "sanitizer builds always hold";
  const Stats stats = runToEnd({.procs = 1, .preempt = Preempt::kGo, .timeSlice = 200us},
                               [] { sleepBeside(1000, spinPurely); });
  EXPECT_GE(stats.switches, 1000U);
  // The spare ones, and some for signals that land just outside the region.
  EXPECT_LT(stats.threadsStarted, 50U);
}

TEST(Switch, PureCodeInsideALibraryIsHeld) {
  runToEnd({.procs = 1}, [] {
    const std::vector<char> bytes(4 << 20, 'x');
    std::atomic<bool> stop = false;
    WaitGroup group;
    group.go([&] {
      pure([&] {
        while (!stop)
          asm volatile("" : : "r"(std::memchr(bytes.data(), 0, bytes.size())) : "memory");
      });
    });
    await([] { return stats().holds >= 20; });
    EXPECT_LT(stats().switches, 20U);
    stop = true;
    group.wait();
  });
}

TEST(Fairness, InfiniteLoopsTakeEqualTurns) {
  for (const Preempt mode : {Preempt::kGo, Preempt::kDemand}) {
    std::array<std::uint64_t, 2> turns{};
    runToEnd({.procs = 1, .preempt = mode, .timeSlice = 1ms}, [&] {
      std::atomic<int> last = -1;
      std::atomic<bool> stop = false;
      WaitGroup group;
      for (int me = 0; me < 2; ++me) {
        group.go([&, me] {
          pure([&] {
            while (!stop) {
              if (last.exchange(me) != me && ++turns[me] == 50) stop = true;
            }
          });
        });
      }
      group.wait();
    });
    EXPECT_THAT(turns, testing::Each(testing::Ge(49U)));
  }
}

TEST(Demand, AHogIsLeftAloneWhileNothingWaits) {
  const Stats stats = runToEnd({.procs = 1}, [] { burn(30ms); });
  EXPECT_EQ(stats.signals + stats.holds + stats.switches, 0U);
}

/// How many other hogs get a turn between a sleeper's wake-up and its running, over ten sleeps.
int turnsAheadOfASleeper(Preempt mode) {
  std::atomic<int> turns = 0;
  int ahead = 0;
  runToEnd({.procs = 1, .preempt = mode, .timeSlice = 20ms}, [&] {
    std::atomic<int> last = -1;
    std::atomic<bool> stop = false;
    WaitGroup group;
    for (int me = 0; me < 4; ++me) {
      group.go([&, me] {
        while (!stop) {
          if (last.exchange(me) != me) ++turns;
        }
      });
    }
    await([&] { return turns > 12; });
    Semaphore wake(0);
    for (int i = 0; i < 10; ++i) {
      std::atomic<int> atWake = 0;
      Trace trace;
      std::jthread waker([&] {
        // Having left the P is not enough: starting this thread may have got it preempted.
        const auto parked = [](const TraceEvent& event) { return event.reason() == "Semaphore"; };
        while (std::ranges::none_of(trace.take(), parked)) std::this_thread::yield();
        wake.release();
        atWake = turns.load();
      });
      beginJob();  // starting a thread can take as long as the hogs have had
      wake.acquire();
      const int atRun = turns;
      blocking([&] { waker.join(); });
      ahead += std::max(atRun - atWake, 0);
    }
    stop = true;
    group.wait();
  });
  return ahead;
}

TEST(Demand, AWokenGoroutineGoesBeforeTheHogs) {
  EXPECT_LE(turnsAheadOfASleeper(Preempt::kDemand), 10);
  EXPECT_GT(turnsAheadOfASleeper(Preempt::kGo), 10);
}

// The time slice is longer than the watchdog's patience, so only demand can do it.
TEST_P(Preemption, ATimerStopsAHogAtOnce) {
  options.handoff = false;
  options.timeSlice = 1h;
  std::atomic<bool> stop = false;
  std::atomic<int> started = 0;
  const Stats stats = run([&] {
    // Any one will do: a sleeper whose thread loses its core may overrun its first slice, and then
    // waits its turn among the hogs.
    WaitGroup group;
    for (int i = 0; i < 16; ++i) {
      group.go([&, i] {
        await([&] { return started == options.procs; });
        sleep(1ms * (i + 1));
        stop = true;
      });
    }
    for (int i = 0; i < options.procs; ++i) group.go([&] { ++started, spinUntil(stop); });
    group.wait();
  });
  EXPECT_GT(stats.holds, 0U);
}

TEST(Demand, AHogAdvancesUnderAFloodOfWokenGoroutines) {
  runToEnd({.procs = 1}, [] {
    std::atomic<bool> done = false;
    WaitGroup group;
    for (int i = 0; i < 32; ++i) {
      group.go([&] {
        while (!done) sleep(5us), burn(20us);
      });
    }
    burn(20ms);
    done = true;
    group.wait();
    EXPECT_GT(stats().holds, 0U);
  });
}

TEST(Demand, AYieldingLoopStarvesNeitherTimersNorHogs) {
  runToEnd({.procs = 1}, [] {
    std::atomic<bool> done = false;
    WaitGroup group;
    group.go([&] {
      while (!done) yield();
    });
    sleep(1ms);
    burn(20ms);
    done = true;
    group.wait();
    EXPECT_GT(stats().holds, 0U);
  });
}

TEST_P(Preemption, AMeterCountsOnlyItsOwnGoroutine) {
  run([&] {
    sleepBeside(options.procs + 1, [](auto& stop) {
      const UsageMeter meter;
      const auto start = Clock::now();
      burn(5ms);
      sleep(10ms);
      spinUntil(stop);
      EXPECT_GE(meter.cpuTime(), 5ms);
      EXPECT_LE(meter.cpuTime(), Clock::now() - start - 9ms);
    });
  });
}

}  // namespace
}  // namespace gort::test
