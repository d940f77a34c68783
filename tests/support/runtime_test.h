// What the tests of the runtime and the netpoller share.
#pragma once

#include <gort/internal/sanitizer.h>
#include <gort/runtime.h>
#include <gtest/gtest.h>

#include <ctime>

#include "support/watchdog.h"

namespace gort::test {

using namespace std::chrono_literals;

/// Divides a count of goroutines or rounds that would take too long under a sanitizer.
constexpr int scaled(int count) { return GORT_TSAN ? count / 10 : GORT_ASAN ? count / 4 : count; }

/// Runs `body` under a watchdog, and checks that it leaves no goroutine behind.
inline Stats runToEnd(Options options, const std::function<void()>& body) {
  const Watchdog watchdog;
  options.exitGrace = 60s;
  gort::run(options, body);
  EXPECT_EQ(stats().goroutines, 0U) << "goroutines were left behind";
  return stats();
}

/// One P, on which nothing but the test's own calls decides the order.
inline constexpr Options kInOrder{.procs = 1, .preempt = Preempt::kOff, .handoff = false};

class EveryPCount : public testing::TestWithParam<int> {
 protected:
  Stats run(const std::function<void()>& body) const { return runToEnd(options, body); }

  Options options{.procs = GetParam()};
};

#define GORT_AT_EVERY_P_COUNT(Suite)                                                   \
  class Suite /* NOLINT(*-macro-parentheses) */ : public ::gort::test::EveryPCount {}; \
  INSTANTIATE_TEST_SUITE_P(Procs, Suite, testing::Values(1, 2, 8),                     \
                           testing::PrintToStringParamName())

/// Makes no call, except under TSan, which delivers signals only inside its own.
inline void spinUntil(const std::atomic<bool>& stop) {
  while (!stop.load(std::memory_order_relaxed)) {
  }
}

/// Computes, without calling the runtime, until the calling thread has used this much CPU time.
inline void burn(std::chrono::nanoseconds amount) {
  const auto used = [] {
    timespec now{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  };
  for (const auto until = used() + amount; used() < until;) {
  }
}

/// Sleeps until `holds` does. If it never does, the watchdog says so.
inline void await(const std::function<bool()>& holds) {
  while (!holds()) gort::sleep(200us);
}

/// Unlike std::this_thread::get_id(), cannot be cached across a wait.
inline int threadId() { return ::gettid(); }

/// Leaves blocking() while the only P is taken, and checks that this changes threads. For kInOrder.
inline void returnToABusyP() {
  const int home = threadId();
  std::atomic<bool> taken = false;
  go([&] {
    setHandoff(false);  // or a sleep in snapshot()'s malloc would free the P
    for (taken = true; snapshot().globalQueue == 0;) {
    }
  });
  blocking([&] {
    setHandoff(true);
    while (!taken) ::usleep(100);
  });
  EXPECT_NE(threadId(), home);
}

}  // namespace gort::test
