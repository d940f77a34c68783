// Calls that sleep without gort::blocking, beside goroutines that keep sysmon signalling.
#include <poll.h>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(BareCalls);

int bareNanosleep(std::chrono::microseconds length) {
  const timespec time{.tv_sec = length / 1s, .tv_nsec = length % 1s / 1ns};
  return ::nanosleep(&time, nullptr);
}

int barePoll(std::chrono::microseconds length) {
  const timespec time{.tv_sec = length / 1s, .tv_nsec = length % 1s / 1ns};
  return ::ppoll(nullptr, 0, &time, nullptr);
}

// Without preemption or any P to spare, only a handoff lets the ticker go on.
TEST_P(BareCalls, SleepersOnEveryPStallNobody) {
  options.preempt = Preempt::kOff;
  for (auto* call : {bareNanosleep, barePoll}) {
    std::atomic<int> asleep = 0;
    std::atomic<bool> done = false;
    const Stats stats = run([&] {
      for (int i = 0; i < options.procs; ++i) {
        go([&] {
          for (++asleep; !done;) EXPECT_EQ(call(20ms), 0);
        });
      }
      await([&] { return asleep == options.procs; });
      for (int tick = 0; tick < 10; ++tick) sleep(100us);
      done = true;
    });
    EXPECT_GT(stats.handoffs, 0U);
  }
}

// A signal goes only to a thread that was runnable a moment ago, so nanosleep sees EINTR only if it
// begins in that moment. A poll also sees it if it has timed out and its thread still waits for a
// core. That depends on the machine's load, so its rate is printed and not judged.
TEST_P(BareCalls, FewSleepsAreInterrupted) {
  constexpr int kEach = scaled(1000);
  std::atomic<int> finished = 0, sleeps = 0, polls = 0;
  const Stats stats = run([&] {
    for (int i = 0; i < options.procs + 1; ++i) {
      go([&] {
        pure([&] {
          while (finished.load(std::memory_order_relaxed) < 4) {
          }
        });
      });
    }
    for (const bool poll : {false, false, true, true}) {
      go([&, poll] {
        for (int i = 0; i < kEach; ++i) {
          if ((poll ? barePoll : bareNanosleep)(200us) == 0) continue;
          EXPECT_EQ(errno, EINTR);
          ++(poll ? polls : sleeps);
        }
        ++finished;
      });
    }
  });
  std::printf("EINTR in %d nanosleeps and %d polls, of %d each, under %lu signals\n", sleeps.load(),
              polls.load(), 2 * kEach, stats.signals);
  EXPECT_GT(stats.signals, 0U);
  EXPECT_LT(sleeps * 20, 2 * kEach);
}

}  // namespace
}  // namespace gort::test
