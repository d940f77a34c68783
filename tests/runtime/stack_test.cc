#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <fstream>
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

/// From now on this process's madvise answers MADV_GUARD_INSTALL as Linux did before 6.13.
void forgetGuardRegions() {
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 102, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(filter), filter};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    std::perror("seccomp");
    std::_Exit(1);
  }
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
