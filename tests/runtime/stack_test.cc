#include <gmock/gmock.h>
#include <gort/internal/full_stack.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <fstream>
#include <set>

#include "plain_library.h"
#include "support/old_kernel.h"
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
  EXPECT_DEATH(runToEnd({.stackSize = 64 << 10}, [] { go([] { recurse(1000); }); }), message);
  EXPECT_DEATH(
      runToEnd({.stackSize = 64 << 10}, [] { go([] { blocking([] { recurse(1000); }); }); }),
      message);
  runToEnd({.stackSize = 2 << 20}, [] { EXPECT_EQ(recurse(1000), 1000); });
}

TEST(StackDeathTest, ALibrarysLargeFrameDoesNotJumpTheGuard) {
  // Wherever in a frame the stack ends, with a neighbour on each side.
  for (const int depth : {0, 200, 400}) {
    const auto overflow = [depth] {
      go([] { sleep(1h); });
      go([depth] {
        static_cast<volatile char*>(alloca(1 + depth * 512))[0] = 1, recurseInLargeFrames();
      });
      go([] { sleep(1h); });
    };
    EXPECT_DEATH(runToEnd({.procs = 1}, overflow), "goroutine 3 overflowed its stack of 8192 KiB");
  }
}

GORT_AT_EVERY_P_COUNT(Stacks);

TEST_P(Stacks, AGoroutineHasWhatAThreadHasAndGivesItBack) {
  options.idleGrace = 2ms;
  run([] {
    constexpr std::ptrdiff_t kDepth = 7 << 20;
    char* deep = async([] {
                   volatile char frame[kDepth];
                   frame[0] = 1;
                   EXPECT_TRUE(isResident(const_cast<char*>(frame)));
                   return stackPointer() - kDepth + 4096;
                 }).get();
    // Also while the stack is used again and again.
    await([&] { return async([] {}).get(), !isResident(deep); });
  });
}

TEST(Stack, ASizeMayBeChosenForEachGoroutine) {
  runToEnd({.stackSize = 64 << 10}, [] {
    WaitGroup group;
    group.go({.stackSize = 3 << 20}, [] { EXPECT_EQ(recurse(4000), 4000); });
    group.go({.stackSize = 1}, [] { sleep(1ms); });
    EXPECT_THROW(group.go({.stackSize = std::size_t{2} << 30}, [] {}), std::invalid_argument);
    group.wait();
  });
  EXPECT_DEATH(runToEnd({}, [] { go({.stackSize = 16 << 10}, [] { recurse(1000); }); }),
               "overflowed its stack of 16 KiB; raise the stackSize that it was started with");
}

TEST(Stack, AFinishedGoroutinesStackIsReused) {
  std::set<char*> stacks;
  const Stats after = runToEnd(kInOrder, [&] {
    for (int i = 0; i < 1000; ++i) go([&] { stacks.insert(stackPointer()); }), yield();
  });
  EXPECT_LE(stacks.size(), 1 + after.stacksTrimmed);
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

/// Starts goroutines until one is refused, prints why, and shows that the runtime still works.
[[noreturn]] void exhaustStacks(std::size_t stackSize) {
  gort::run({.procs = 1, .stackSize = stackSize}, [] {
    Semaphore gate(0);
    WaitGroup group;
    int started = 0;
    try {
      for (;; ++started) group.go([&] { gate.acquire(); });
    } catch (const std::system_error& error) {
      std::fprintf(stderr, "after %d: %s", started, error.what());
    }
    gate.release(started);
    group.wait();
    async([] {}).get();
  });
  std::exit(0);
}

TEST(StackDeathTest, RunningOutOfAddressSpaceIsAnErrorForTheCaller) {
  if (detail::kSanitized) GTEST_SKIP() << "sanitizers reserve more than any limit";
  const rlimit limit{rlim_t{1} << 30, rlim_t{1} << 30};
  EXPECT_EXIT((::setrlimit(RLIMIT_AS, &limit), exhaustStacks(8 << 20)), testing::ExitedWithCode(0),
              "goroutine's stack");
}

TEST(StackDeathTest, WithoutGuardRegionsStacksAreStillGuardedAndTheLimitIsNamed) {
  EXPECT_DEATH((forgetGuardRegions(), gort::run({.stackSize = 64 << 10}, [] { recurse(1000); })),
               "goroutine 1 overflowed");
  long mappings = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
  if (detail::kSanitized || mappings != 65'530) GTEST_SKIP() << "needs the default mapping limit";
  EXPECT_EXIT((forgetGuardRegions(), exhaustStacks(32 << 10)), testing::ExitedWithCode(0),
              "after 32[0-9][0-9][0-9]: .*vm.max_map_count");
}

TEST(StackDeathTest, WithoutGuardRegionsAHundredThousandConnectionsCanWait) {
  if (detail::kSanitized) GTEST_SKIP() << "each stack costs too much there";
  const auto connections = [] {
    Semaphore gate(0);
    std::atomic<int> served = 0;
    for (int i = 0; i < 100'000; ++i) {
      const auto connection = [&] {
        gate.acquire();
        if (!detail::onFullStack([&]() noexcept { served += recurse(1000) / 1000; })) std::_Exit(1);
      };
      detail::spawn(connection, detail::kShallowStack);
    }
    gate.release(100'000);
    await([&] { return served == 100'000; });
    std::_Exit(0);
  };
  EXPECT_EXIT((forgetGuardRegions(), gort::run({.procs = 1}, connections)),
              testing::ExitedWithCode(0), "");
}

TEST(Stack, ACallableMayBeLargerThanTheStack) {
  struct Large {
    std::array<unsigned char, 1 << 20> bytes{};
    std::shared_ptr<int> result = std::make_shared<int>(0);
    void operator()() const { *result = bytes.back(); }
  };
  const auto large = std::make_unique<Large>();
  large->bytes.back() = 7;
  runToEnd({.stackSize = 64 << 10}, [&] {
    WaitGroup group;
    group.go(*large);
    group.wait();
    EXPECT_EQ(*large->result, 7);
    EXPECT_EQ(large->result.use_count(), 1) << "the copy outlived the wait";
  });
}

}  // namespace
}  // namespace gort::test
