#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <set>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

[[gnu::noinline]] int recurse(int depth) {
  volatile char frame[500];
  frame[0] = 1;
  return depth == 0 ? 0 : recurse(depth - 1) + frame[0];
}

char* stackPointer() { return static_cast<char*>(__builtin_frame_address(0)); }

bool isResident(const char* address) {
  unsigned char state = 0;
  const auto page = reinterpret_cast<std::uintptr_t>(address) / 4096 * 4096;
  EXPECT_EQ(::mincore(reinterpret_cast<void*>(page), 1, &state), 0);
  return (state & 1) != 0;
}

TEST(StackDeathTest, AnOverflowNamesTheGoroutineAndTheOption) {
  const char* message = "goroutine 2 overflowed its stack of 64 KiB; raise Options::stackSize";
  EXPECT_DEATH(gort::run({.stackSize = 64 << 10}, [] { go([] { recurse(1000); }); }), message);
  EXPECT_DEATH(
      gort::run({.stackSize = 64 << 10}, [] { go([] { blocking([] { recurse(1000); }); }); }),
      message);
  runToEnd({.stackSize = 2 << 20}, [] { EXPECT_EQ(recurse(1000), 1000); });
}

TEST(Stack, AFinishedGoroutinesStackIsReused) {
  std::set<char*> stacks;
  runToEnd(kInOrder, [&] {
    for (int i = 0; i < 1000; ++i) go([&] { stacks.insert(stackPointer()); }), yield();
  });
  EXPECT_EQ(stacks.size(), 1U);
}

TEST(Stack, AParkedGoroutineGivesBackOnlyWhatItIsNotUsing) {
  runToEnd({.procs = 1, .idleGrace = 2ms}, [] {
    Semaphore wake(0);
    std::atomic<char*> deep = nullptr;
    auto task = async([&] {
      std::array<char, 20'000> live;
      live.fill('x');
      recurse(200);
      char* below = stackPointer() - 80'000;
      EXPECT_TRUE(isResident(below));
      deep = below;
      asm volatile("" : : "r"(live.data()) : "memory");
      wake.acquire();
      return std::ranges::count(live, 'x');
    });
    await([&] { return deep != nullptr && !isResident(deep); });
    wake.release();
    EXPECT_EQ(task.get(), 20'000);
  });
}

TEST(Stack, TrimmingRacesWakeUpsHarmlessly) {
  runToEnd({.procs = 2, .idleGrace = 0ms}, [] {
    WaitGroup group;
    for (int i = 0; i < 64; ++i) {
      group.go([i] {
        while (stats().stacksTrimmed < 500) {
          sleep(3ms + i * 20us);
          ASSERT_EQ(recurse(100), 100);
        }
      });
    }
    group.wait();
  });
}

TEST(StackDeathTest, RunningOutOfAddressSpaceIsAnErrorForTheCaller) {
  if (detail::kSanitized) GTEST_SKIP() << "sanitizers reserve more than any limit";
  const auto exhaust = [] {
    const rlimit limit{rlim_t{1} << 30, rlim_t{1} << 30};
    ::setrlimit(RLIMIT_AS, &limit);
    gort::run({.procs = 1, .stackSize = 8 << 20}, [] {
      Semaphore gate(0);
      WaitGroup group;
      try {
        for (;;) group.go([&] { gate.acquire(); });
      } catch (const std::system_error& error) {
        std::fputs(error.what(), stderr);
      }
      gate.release(1000);
      group.wait();
      async([] {}).get();
    });
    std::exit(0);
  };
  EXPECT_EXIT(exhaust(), testing::ExitedWithCode(0), "goroutine's stack");
}

}  // namespace
}  // namespace gort::test
