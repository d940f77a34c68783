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

// A signal is sent only to a thread that was running a moment ago, so EINTR needs the call to begin
// in that moment. Prints the rate; --gtest_repeat gives a larger sample.
TEST_P(BareCalls, FewAreInterrupted) {
  constexpr int kCalls = scaled(4000);
  std::atomic<int> calls = 0, interrupted = 0;
  const Stats stats = run([&] {
    for (int i = 0; i < options.procs + 1; ++i) {
      go([&] {
        pure([&] {
          while (calls < kCalls) {
          }
        });
      });
    }
    for (int i = 0; i < 4; ++i) {
      go([&, call = i % 2 == 0 ? bareNanosleep : barePoll] {
        while (++calls < kCalls) {
          if (call(200us) == 0) continue;
          EXPECT_EQ(errno, EINTR);
          ++interrupted;
        }
      });
    }
  });
  std::printf("%d of %d calls saw EINTR, under %lu signals\n", interrupted.load(), kCalls,
              stats.signals);
  EXPECT_GT(stats.signals, 0U);
  EXPECT_LT(interrupted * 20, kCalls);
}

}  // namespace
}  // namespace gort::test
