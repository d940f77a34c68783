// What a process or a thread inherits from the goroutine that starts it.
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <mutex>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Children);

int exitStatusOf(pid_t child) {
  int status = -1;
  EXPECT_EQ(blocking([&] { return ::waitpid(child, &status, 0); }), child);
  return status;
}

TEST_P(Children, InheritNeitherTimerSlackNorSchedulingClass) {
  if (::sched_getscheduler(0) != SCHED_OTHER) GTEST_SKIP() << "the policy is not the default";
  const int slack = ::prctl(PR_GET_TIMERSLACK);
  const auto isPlain = [slack] {
    return ::sched_getscheduler(0) == SCHED_OTHER && ::prctl(PR_GET_TIMERSLACK) == slack;
  };
  // The policy is the 41st field.
  const std::string check =
      "set -- $(cat /proc/$$/stat); [ ${41} = 0 ] && [ $(cat /proc/$$/timerslack_ns) = " +
      std::to_string(slack) + " ]";
  const char* const shell[] = {"sh", "-c", check.c_str(), nullptr};

  const std::vector<std::function<void()>> ways = {
      [&] { std::jthread([&] { EXPECT_TRUE(isPlain()); }).join(); },
      [&] { EXPECT_EQ(std::system(check.c_str()), 0); },
      [&] { EXPECT_EQ(::pclose(::popen(check.c_str(), "r")), 0); },
      [&] {
        pid_t child = 0;
        ASSERT_EQ(
            ::posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(shell), environ), 0);
        EXPECT_EQ(exitStatusOf(child), 0);
      },
      [&] {
        for (int i = 0; i < 4; ++i) {  // until it is known to be slow, and hands off at once
          const pid_t child = blocking([] { return ::usleep(2000), ::fork(); });
          if (child == 0) ::_exit(isPlain() ? 0 : 1);
          EXPECT_EQ(exitStatusOf(child), 0);
        }
      },
      [&] {
        const pid_t child = ::fork();
        if (child == 0) {
          std::mutex mutex;
          const std::lock_guard held(mutex);
          if (isPlain()) ::execvp("sh", const_cast<char**>(shell));
          ::_exit(1);
        }
        EXPECT_EQ(exitStatusOf(child), 0);
      }};

  options.timeSlice = 1ms;
  run([&] {
    for (const auto& way : ways) {
      sleep(100us);  // a wait for which the timers are exact
      std::atomic<bool> stop = false;
      WaitGroup group;
      for (int i = 0; i < 2 * GetParam() + 2; ++i) {
        group.go([&] {
          while (!stop && ::sched_getscheduler(0) != SCHED_BATCH) burn(100us);
          if (!stop.exchange(true)) way();
        });
      }
      group.wait();
    }
  });
}

}  // namespace
}  // namespace gort::test
