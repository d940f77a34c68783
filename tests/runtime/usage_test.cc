// Meters, the histogram of scheduling delay, and changing options during a run.
#include <gmock/gmock.h>
#include <gort/internal/clock.h>
#include <gort/internal/histogram.h>
#include <gort/internal/timesheet.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

std::uint64_t delaysSoFar() {
  const Histogram delays = stats().schedulingDelay;
  return std::reduce(delays.counts.begin(), delays.counts.end());
}

TEST(Histogram, ABucketHoldsItsOwnBound) {
  detail::LiveHistogram live;
  for (const std::chrono::nanoseconds time : {0ns, 1000ns, 1001ns, 2000ns, 2001ns}) {
    live.add(time.count(), 1);
  }
  live.addShared(std::chrono::nanoseconds(1h).count(), 3);
  Histogram total;
  live.addTo(total);
  EXPECT_THAT(std::span(total.counts).first(4), testing::ElementsAre(2, 2, 1, 0));
  EXPECT_EQ(total.counts.back(), 3U);
  EXPECT_EQ(total.sum, 3h + 6002ns);
}

TEST(SchedulingDelay, CountsTheWaitBehindAnotherGoroutine) {
  runToEnd(kInOrder, [] {
    Chan<int> chan;
    WaitGroup group;
    group.go([&] { (void)chan.recv(); });
    yield();
    const Histogram before = stats().schedulingDelay;
    std::thread([&] { chan.send(1); }).join();
    burn(5ms);
    group.wait();
    EXPECT_GE(stats().schedulingDelay.sum - before.sum, 5ms);
  });
}

TEST(SchedulingDelay, SamplesStandForAllWakeUpsByGoroutines) {
  runToEnd(kInOrder, [] {
    const std::uint64_t before = delaysSoFar();
    for (int i = 0; i < 1000; ++i) async([] {}).get();  // a start and a wake-up each
    EXPECT_NEAR(static_cast<double>(delaysSoFar() - before), 2000, 31);
  });
}

// Only the thread's CPU clock tells of such a sleep, and not where in the run it lay.
TEST(Timesheet, LeavesOutAnUnannouncedSleepJustBeforeIt) {
  runToEnd(kInOrder, [] {
    using namespace detail;
    ::usleep(20'000);
    Timesheet sheet;
    sheet.begin(Phase::kRunning, nanotime());
    sheet.link();
    burn(2ms);
    yield();
    sheet.unlink();
    EXPECT_GE(sheet.times(nanotime())[Phase::kRunning], 1900 * kMicro);
  });
}

TEST(UsageMeter, SeesAnUnannouncedSleepWhateverCameBeforeIt) {
  runToEnd(kInOrder, [] {
    burn(10ms);
    const UsageMeter meter;
    ::usleep(4000);
    yield();
    EXPECT_GE(meter.times().blocked, 3ms);
  });
}

TEST(UsageMeter, BooksEachKindOfTimeWhereItBelongs) {
  runToEnd(kInOrder, [] {
    const auto start = Clock::now();
    const UsageMeter meter;
    burn(2ms);
    EXPECT_GE(meter.times().running, 2ms);
    EXPECT_EQ(meter.times().blocked + meter.times().queued + meter.times().parked, 0ns);
    blocking([] { ::usleep(3000); });
    EXPECT_GE(meter.times().blocked, 3ms);
    go([] { burn(4ms); });
    yield();
    EXPECT_GE(meter.times().queued, 4ms);
    EXPECT_EQ(meter.times().parked, 0ns);
    Chan<int> chan;
    go([&] { burn(5ms), chan.send(1); });
    (void)chan.recv();
    const UsageMeter::Times times = meter.times();
    EXPECT_GE(times.parked, 5ms);
    EXPECT_EQ(times.preempted, 0ns);
    EXPECT_LE(times.running + times.blocked + times.queued + times.parked, Clock::now() - start);
  });
}

TEST(UsageMeter, BooksAnotherGoroutinesTurnAsPreempted) {
  runToEnd({.procs = 1, .firstSlice = 10ms}, [] {
    std::atomic<bool> done = false;
    const UsageMeter meter;
    go([&] { burn(2ms), done = true; });
    spinUntil(done);
    EXPECT_GE(meter.times().preempted, 2ms);
  });
}

TEST(SetPreempt, FreesAPThatAHogHasAlreadyTaken) {
  const Stats total = runToEnd(kInOrder, [] {
    std::atomic<bool> done = false;
    go([&] { done = true; });
    const std::jthread outside([] {
      EXPECT_EQ(snapshot().preempt, Preempt::kOff);
      EXPECT_EQ(snapshot().states.runnable, 1U);
      EXPECT_THAT(snapshot().procs[0].next, testing::ElementsAre(2));
      setPreempt(Preempt::kDemand);
    });
    spinUntil(done);
  });
  EXPECT_GT(total.holds, 0U);
  EXPECT_THROW(setPreempt(Preempt::kGo), std::logic_error);
}

TEST(SetHandoff, FreesAPThatIsAlreadyBlocked) {
  const Stats total = runToEnd(kInOrder, [] {
    std::atomic<bool> done = false;
    go([&] { done = true, done.notify_one(); });
    blocking([&] {
      EXPECT_EQ(snapshot().states.blocked, 1U);
      setHandoff(true);
      done.wait(false);
    });
  });
  EXPECT_GE(total.handoffs, 1U);
}

GORT_AT_EVERY_P_COUNT(ChangingOptions);

TEST_P(ChangingOptions, StrandsNoGoroutine) {
  std::atomic<int> finished = 0;
  options.timeSlice = 300us;
  run([&] {
    const std::jthread changer([](const std::stop_token& stop) {
      for (unsigned i = 0; !stop.stop_requested(); ++i, ::usleep(150)) {
        setPreempt(static_cast<Preempt>(i * 7 / 3 % 4));
        setHandoff(i % 5 != 0);
      }
    });
    WaitGroup group;
    for (int i = 0; i < 30; ++i) {
      group.go([&] {
        burn(600us);
        sleep(100us);
        blocking([] { ::usleep(300); });
        ++finished;
      });
    }
    group.wait();
  });
  EXPECT_EQ(finished, 30);
}

TEST(Dump, ShowsAgeAndLabel) {
  runToEnd(kInOrder, [] {
    setLabel(Label("/mine"));
    sleep(50ms);
    EXPECT_THAT(dumpGoroutines(),
                testing::ContainsRegex(
                    R"(goroutine 1 \[blocking\]: age (0\.0[3-9]|0\.[1-9].|[1-9].*) s, /mine)"));
  });
}

}  // namespace
}  // namespace gort::test
