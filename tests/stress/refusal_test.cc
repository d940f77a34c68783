// The system refuses to make a thread, as it does at a container's or a user's process limit.
#include <sys/resource.h>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(RefusalDeathTest);

constexpr uid_t kNobody = 65534;

/// The limit counts all the user's threads, so at 1 the next is refused.
void refuseThreads(bool refuse) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NPROC, &limit);
  limit.rlim_cur = refuse ? 1 : limit.rlim_max;
  ASSERT_EQ(::setrlimit(RLIMIT_NPROC, &limit), 0);
}

/// Runs `body` in a child process. Root is exempt from the limit, so the child gives that up.
void expectInChild(const std::function<void()>& body) {
  const auto child = [&] {
    if (::getuid() == 0 && ::setuid(kNobody) != 0) std::perror("setuid"), std::_Exit(1);
    body();
    const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::_Exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

TEST_P(RefusalDeathTest, WithNoThreadAtAllRunThrowsAndMayBeCalledAgain) {
  expectInChild([&] {
    refuseThreads(true);
    try {
      gort::run(options, [] { ADD_FAILURE() << "ran without a thread"; });
      ADD_FAILURE() << "did not throw";
    } catch (const std::system_error& error) {
      EXPECT_EQ(error.code(), std::errc::resource_unavailable_try_again);
    }
    refuseThreads(false);
    bool ran = false;
    run([&] { ran = true; });
    EXPECT_TRUE(ran);
  });
}

TEST_P(RefusalDeathTest, HogsAndBlockedCallsFinishOnTheThreadsThatThereAre) {
  options.timeSlice = options.firstSlice = 50us;
  expectInChild([&] {
    std::mutex mutex;
    int finished = 0;
    run([&] {
      refuseThreads(true);
      const std::uint64_t before = stats().threadsStarted;
      WaitGroup group;
      for (int i = 0; i < 60; ++i) {
        group.go([&, i] {
          if (i % 3 == 0) blocking([] { ::usleep(1000); });
          if (i % 3 == 1) ::usleep(1000);
          const std::lock_guard held(mutex);
          burn(500us), ++finished;
        });
      }
      group.wait();
      EXPECT_LE(stats().threadsStarted, before + 1) << "only one may have been under way";
    });
    EXPECT_EQ(finished, 60);
  });
}

TEST_P(RefusalDeathTest, WorkThatNeedsMoreThreadsGoesOnOnceTheyAreAllowed) {
  expectInChild([&] {
    constexpr int kCallers = 40;
    std::atomic<int> inside = 0;
    std::jthread operatorThread([&] {
      while (inside == 0 || inside < stats().threads) std::this_thread::sleep_for(1ms);
      std::this_thread::sleep_for(20ms);
      EXPECT_LT(inside, kCallers);
      refuseThreads(false);
    });
    run([&] {
      refuseThreads(true);
      for (int i = 0; i < kCallers; ++i) {
        go([&] {
          blocking([&] {
            for (++inside; inside < kCallers;) ::usleep(1000);
          });
        });
      }
    });
    EXPECT_EQ(inside, kCallers);
  });
}

}  // namespace
}  // namespace gort::test
