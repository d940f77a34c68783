#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <vector>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Timers);

TEST(TimerOrder, SleepersWakeInOrderOfTheirDeadlines) {
  std::vector<int> order;
  runToEnd(kInOrder, [&] {
    std::vector<int> delays(100);
    std::iota(delays.begin(), delays.end(), 0);
    std::ranges::shuffle(delays, std::mt19937(1));
    // All must be asleep before the first is due, however slow the machine.
    for (auto lead = 20ms;; lead *= 4) {
      const auto base = Clock::now() + lead;
      bool inTime = true;
      WaitGroup group;
      order.clear();
      for (const int delay : delays) {
        group.go([&, delay] {
          sleep(base + delay * 10us);
          order.push_back(delay);
        });
      }
      while (snapshot().procs[0].timers < 100 && (inTime = Clock::now() < base)) yield();
      group.wait();
      if (inTime) return;
    }
  });
  EXPECT_EQ(order.size(), 100U);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST_P(Timers, NoSleepEndsEarly) {
  std::atomic<int> early = 0;
  const Stats stats = run([&] {
    WaitGroup group;
    for (int i = 0; i < scaled(3'000); ++i) {
      group.go([&early, i] {
        const auto until = Clock::now() + i % 97 * 31us;
        if (!sleep(until) || Clock::now() < until) ++early;
      });
    }
    group.wait();
  });
  EXPECT_EQ(early, 0);
  EXPECT_EQ(stats.spawns, scaled(3'000) + 1U);
}

TEST_P(Timers, AnEarlierTimerInterruptsTheWaitForALaterOne) {
  run([] {
    std::stop_source stop;
    WaitGroup group;
    group.go([&] { EXPECT_FALSE(sleep({1h, stop.get_token()})); });
    for (int i = 0; i < 100; ++i) blocking([] { ::usleep(500); }), sleep(20us);
    stop.request_stop();
    group.wait();
    for (const auto& p : snapshot().procs) EXPECT_EQ(p.timers, 0U);
  });
}

TEST(TimerSteal, AnIdlePFiresTheTimersOfABusyOne) {
  runToEnd({.procs = 2, .preempt = Preempt::kOff, .handoff = false}, [] {
    for (int i = 0; i < 20; ++i) {
      std::atomic<bool> stop = false;
      WaitGroup group;
      group.go([&] { spinUntil(stop); });  // runs next, on the P that has the timer
      EXPECT_TRUE(sleep(100us));
      stop = true;
      group.wait();
    }
  });
}

TEST_P(Timers, AStopRacesATimeoutAndOneWins) {
  run([] {
    for (int i = 0; i < scaled(2'000); ++i) {
      std::stop_source stop;
      WaitGroup group;
      group.go([&] { sleep(i % 40 * 1us), stop.request_stop(); });
      const auto until = Clock::now() + 20us;
      if (sleep({until, stop.get_token()})) {
        EXPECT_GE(Clock::now(), until);
      } else {
        EXPECT_TRUE(stop.stop_requested());
      }
      group.wait();
    }
  });
}

TEST(Sleep, WorksOnAPlainThreadAndWithOddDurations) {
  const auto start = Clock::now();
  EXPECT_TRUE(sleep(2ms));
  EXPECT_GE(Clock::now() - start, 2ms);
  EXPECT_TRUE(sleep(-1h));
  EXPECT_TRUE(sleep(Clock::time_point::min()));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(sleep({std::chrono::hours::max(), stop.get_token()}));
}

TEST(Durations, SaturateWhereChronoWouldOverflow) {
  using namespace std::chrono;
  EXPECT_EQ(Duration(seconds::max()), Duration::kLongest);
  EXPECT_EQ(Duration(hours::min()), -Duration::kLongest);
  EXPECT_EQ(Duration(duration<std::uint64_t>::max()), Duration::kLongest);
  EXPECT_EQ(Duration(duration<double>(1e300)), Duration::kLongest);
  EXPECT_EQ(Duration(duration<double>(1.5)), 1500ms);
  EXPECT_EQ(Duration(-3s), -3s);
  EXPECT_EQ(Deadline(time_point<Clock, seconds>::max()).at(), Clock::time_point::max());
  EXPECT_EQ(Deadline(time_point<Clock, seconds>::min()).error(), std::errc::timed_out);
}

TEST_P(Timers, TheLongestDelayNeverFiresAndTheShortestAtOnce) {
  options.idleGrace = std::chrono::seconds::max();
  run([] {
    Timer never(std::chrono::seconds::max());
    const Ticker neverAgain(std::chrono::hours::max());
    const Timer atOnce(std::chrono::seconds::min());
    EXPECT_TRUE(atOnce.chan().recv());
    sleep(2ms);
    EXPECT_EQ(never.chan().size() + neverAgain.chan().size(), 0U);
    EXPECT_TRUE(never.reset(std::chrono::years::max()));
    sleep(2ms);
    EXPECT_EQ(never.chan().size(), 0U);
  });
}

}  // namespace
}  // namespace gort::test
