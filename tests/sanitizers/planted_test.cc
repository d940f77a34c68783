// The sanitizers see through the stack switches: a fault planted in a goroutine is reported, in the
// function that has it, and the same code without the fault is not.
#include <climits>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

void inGoroutine(void (*body)(int), int argument) {
  runToEnd(kInOrder, [=] { body(argument); });
}

[[gnu::noinline]] void fillLocal(int count) {
  char local[16];
  char* volatile bytes = local;  // hides the bounds from the compiler and UBSan
  returnToABusyP();
  for (int i = 0; i < count; ++i) bytes[i] = 1;
}

TEST(AsanDeathTest, AnOverflowOnAGoroutinesStackIsCaughtAfterAMove) {
  if (!GORT_ASAN) GTEST_SKIP() << "needs ASan";
  inGoroutine(fillLocal, 16);
  EXPECT_DEATH(inGoroutine(fillLocal, 17), "stack-buffer-overflow.*fillLocal.*'local'");
}

[[gnu::noinline]] void fillBlock(int count) {
  const auto block = std::make_unique<char[]>(16);
  char* volatile bytes = block.get();
  returnToABusyP();
  for (int i = 0; i < count; ++i) bytes[i] = 1;
}

// ASan traces the allocation only if it knows the bounds of the stack that it is on.
TEST(AsanDeathTest, AnOverflowOnTheHeapNamesTheGoroutineThatAllocated) {
  if (!GORT_ASAN) GTEST_SKIP() << "needs ASan";
  inGoroutine(fillBlock, 16);
  EXPECT_DEATH(inGoroutine(fillBlock, 17), "heap-buffer-overflow.*allocated by.*fillBlock");
}

[[gnu::noinline]] void addOne(int value) {
  returnToABusyP();
  const volatile int sum = value + 1;
  EXPECT_NE(sum, 0);
}

TEST(UbsanDeathTest, ASignedOverflowEndsTheProgram) {
  if (std::string_view(GORT_SANITIZE).find("undefined") == std::string_view::npos) {
    GTEST_SKIP() << "needs UBSan";
  }
  inGoroutine(addOne, INT_MAX - 1);
  EXPECT_DEATH(inGoroutine(addOne, INT_MAX), "signed integer overflow");
}

[[gnu::noinline]] void bump(long& count) { ++count; }

/// Two goroutines, each on a P of its own, keep in step by an atomic that orders nothing.
void bumpInStep(bool locked) {
  runToEnd({.procs = 2, .preempt = Preempt::kOff, .handoff = false}, [locked] {
    Mutex mutex;
    long count = 0;
    std::atomic<int> step = 0;
    WaitGroup group;
    for (int me = 0; me < 2; ++me) {
      group.go([&, me] {
        const auto awaitStep = [&](int wanted) {
          while (step.load(std::memory_order_relaxed) < wanted) {
          }
        };
        step.fetch_add(1, std::memory_order_relaxed);
        awaitStep(2 + me);
        {
          const auto held = locked ? std::unique_lock(mutex) : std::unique_lock<Mutex>();
          bump(count);
        }
        step.fetch_add(1, std::memory_order_relaxed);
        awaitStep(4);
      });
    }
    group.wait();
    EXPECT_EQ(count, 2);
  });
}

TEST(TsanDeathTest, ARaceBetweenGoroutinesIsCaughtUnlessTheyLock) {
  if (!GORT_TSAN) GTEST_SKIP() << "needs TSan";
  bumpInStep(/*locked=*/true);
  EXPECT_EXIT((bumpInStep(/*locked=*/false), std::exit(0)), testing::ExitedWithCode(66),
              "data race.*bump.*Previous write.*bump");
}

}  // namespace
}  // namespace gort::test
