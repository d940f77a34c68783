// Between two calls that can wait, a goroutine is an ordinary thread. Ordinary C++ runs here under
// a preemption every few tens of microseconds, and its results are checked.
//
// The work is seeded: --gtest_random_seed=N repeats a run's inputs.
#include <fenv.h>
#include <malloc.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <random>
#include <sstream>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

constexpr int kWorkers = 12;

/// Workers that share a lock mostly sleep on it, and an emulator's signals are slow.
std::uint64_t preemptionsWanted() {
#ifdef GORT_EMULATED
  return 100;
#else
  const char* longChecks = std::getenv("LONG_CHECKS");
  return scaled(longChecks != nullptr && *longChecks != '\0' ? 3000 : 300);
#endif
}

class Contract : public EveryPCount {
 protected:
  using Random = std::minstd_rand;

  Contract() { options.timeSlice = options.firstSlice = 20us; }

  /// Has each worker repeat `step` until there have been enough preemptions. Returns the total.
  long hammer(const std::function<void(int who, Random&)>& step, int workers = kWorkers) {
    const int seed = testing::UnitTest::GetInstance()->random_seed();
    const std::uint64_t wanted = preemptionsWanted();
    std::atomic<long> steps = 0;
    std::atomic<bool> enough = false;
    run([&] {
      WaitGroup group;
      for (int who = 0; who < workers; ++who) {
        group.go([&, who] {
          Random random(seed * 1000 + who);
          long mine = 0;
          for (; !enough || mine == 0; ++mine) step(who, random);
          steps += mine;
        });
      }
      blocking([&] {
        // One that is put off for an unlock may come to nothing, and counts all the same.
        const auto tried = [] {
          return std::max(stats().holds + stats().switches, stats().signals);
        };
        while (tried() < wanted && !HasFailure()) ::usleep(1000);
        enough = true;
      });
      group.wait();
    });
    if (HasFailure()) std::printf("seed %d\n", seed);
    return steps;
  }

  static void work(Random& random, unsigned most = 2000) {
    for (auto left = random() % most; left > 0; --left) asm volatile("");
  }

  /// Each line must be whole: a letter, repeated as often as the number before it says.
  static void expectWholeLines(const std::string& text, long count) {
    std::istringstream lines(text);
    std::size_t size = 0;
    for (std::string letters; lines >> size >> letters; --count) {
      ASSERT_EQ(letters, std::string(size, letters[0]));
    }
    EXPECT_EQ(count, 0);
  }
  static std::string letters(int who, Random& random) {
    return std::string(1 + random() % 60, static_cast<char>('a' + who));
  }
};
INSTANTIATE_TEST_SUITE_P(Procs, Contract, testing::Values(1, 2, 8),
                         testing::PrintToStringParamName());

void churnHeap(int who, std::minstd_rand& random) {
  std::array<std::string, 16> blocks;
  for (auto& block : blocks) block.assign(random() % 5000, static_cast<char>(who));
  std::ranges::shuffle(blocks, random);
  for (const auto& block : blocks)
    ASSERT_EQ(block.find_first_not_of(static_cast<char>(who)), block.npos);
}

TEST_P(Contract, MallocAndFree) { EXPECT_GT(hammer(churnHeap), 0); }

TEST_P(Contract, MallocWithOneArena) {
  ::mallopt(M_ARENA_MAX, 1);  // takes effect in a process that has made no other arena yet
  EXPECT_GT(hammer(churnHeap), 0);
}

TEST_P(Contract, Stdio) {
  // Not open_memstream, which reallocates under a lock that TSan cannot see.
  FILE* file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  const long lines = hammer([&](int who, Random& random) {
    const std::string line = letters(who, random);
    std::fprintf(file, "%zu %s\n", line.size(), line.c_str());
    work(random);
  });
  std::string text(std::ftell(file), '\0');
  std::rewind(file);
  EXPECT_EQ(std::fread(text.data(), 1, text.size(), file), text.size());
  std::fclose(file);
  expectWholeLines(text, lines);
}

TEST_P(Contract, Iostreams) {
  hammer([](int who, Random& random) {
    const double number = static_cast<double>(random()) / 64;
    std::stringstream stream;
    stream.imbue(std::locale::classic());
    stream << who << ' ' << std::fixed << number;
    int whoAgain = -1;
    double numberAgain = 0;
    stream >> whoAgain >> numberAgain;
    ASSERT_EQ(std::pair(whoAgain, numberAgain), std::pair(who, number));
  });
}

TEST_P(Contract, Spdlog) {
  std::ostringstream text;
  spdlog::logger log("stress", std::make_shared<spdlog::sinks::ostream_sink_mt>(text));
  log.set_pattern("%v");
  const long lines = hammer([&](int who, Random& random) {
    const std::string line = letters(who, random);
    log.info("{} {}", line.size(), line);
    work(random);
  });
  expectWholeLines(text.str(), lines);
}

TEST_P(Contract, MutexesPlainAndRecursive) {
  std::mutex plain;
  std::recursive_mutex recursive;
  long first = 0, second = 0;
  const auto slowIncrement = [](long& count, Random& random) {
    const long before = count;
    work(random, 300);
    asm volatile("" ::: "memory");
    count = before + 1;
  };
  const long steps = hammer([&](int, Random& random) {
    work(random, 8000);
    {
      const std::lock_guard held(plain);
      slowIncrement(first, random);
    }
    const std::lock_guard outer(recursive), inner(recursive);
    slowIncrement(second, random);
  });
  EXPECT_EQ(first, steps);
  EXPECT_EQ(second, steps);
}

TEST_P(Contract, CallOnce) {
  std::vector<std::once_flag> flags(1 << 16);
  std::vector<int> calls(flags.size());
  std::array<std::size_t, kWorkers> next{};
  hammer([&](int who, Random& random) {
    const std::size_t i = next[who]++ % flags.size();
    std::call_once(flags[i], [&] { work(random, 20'000), ++calls[i]; });
    ASSERT_EQ(calls[i], 1);
    work(random, 20'000);
  });
}

template <int kWhich>
int slowStatic() {
  static std::atomic<int> runs;
  static const int kValue = (burn(3ms), ++runs);
  return kValue * runs;
}

TEST_P(Contract, SlowStaticInitialisers) {
  hammer([&](int, Random&) {
    ASSERT_EQ(GetParam() == 1   ? slowStatic<1>()
              : GetParam() == 2 ? slowStatic<2>()
                                : slowStatic<8>(),
              1);
  });
}

[[gnu::noinline]] bool keepsThreadState(int who, std::minstd_rand& random) {
  thread_local std::array<int, 512> buffer;
  buffer.fill(who);
  errno = who;
  for (auto left = random() % 5000; left > 0; --left) asm volatile("" ::: "memory");
  return errno == who && std::ranges::count(buffer, who) == 512;
}

TEST_P(Contract, ThreadLocalsAndErrnoBesideCallsThatCannotWait) {
  Semaphore permits(0);
  hammer([&](int who, Random& random) {
    ASSERT_TRUE(keepsThreadState(who, random));
    const int home = threadId();
    go([] {}), permits.release(), permits.tryAcquire();
    ASSERT_EQ(threadId(), home);
    if (random() % 64 == 0) yield();
  });
}

TEST_P(Contract, ExceptionsInFlight) {
  hammer([](int who, Random& random) {
    struct Slow {
      Random& random;
      ~Slow() {
        work(random);
        EXPECT_EQ(std::uncaught_exceptions(), 1);
      }
    };
    try {
      const Slow slow{random};
      throw who;
    } catch (const int caught) {
      ASSERT_EQ(caught, who);
    }
  });
}

void waitSomehow(std::minstd_rand& random) {
  switch (random() % 4) {
    case 0:
      return yield();
    case 1:
      return void(sleep(5us));
    case 2:
      return void(blocking(::getppid));
    default:
      pure([] {
        for (int i = 0; i < 50'000; ++i) asm volatile("");
      });
  }
}

TEST_P(Contract, ErrnoAndRoundingFollowAGoroutineAcrossWaits) {
  hammer([](int who, Random& random) {
    const int rounding = who % 2 == 0 ? FE_UPWARD : FE_DOWNWARD;
    ::fesetround(rounding);
    errno = 1000 + who;
    waitSomehow(random);
    ASSERT_EQ(errno, 1000 + who);
    ASSERT_EQ(::close(-1), -1);
    ASSERT_EQ(errno, EBADF) << "errno is still the old thread's";
    ASSERT_EQ(::fegetround(), rounding);
    const volatile double one = 1;
    ASSERT_EQ(one + 1e-30 > one, rounding == FE_UPWARD);
    work(random, 100'000);
  });
}

TEST_P(Contract, WaitingInsideACatchOrWhileUnwinding) {
  hammer([](int who, Random& random) {
    struct Waits {
      Random& random;
      ~Waits() {
        waitSomehow(random);
        EXPECT_EQ(std::uncaught_exceptions(), 1);
      }
    };
    try {
      try {
        const Waits waits{random};
        throw std::runtime_error(std::to_string(who));
      } catch (...) {
        waitSomehow(random);
        throw;
      }
    } catch (const std::runtime_error& error) {
      waitSomehow(random);
      ASSERT_EQ(error.what(), std::to_string(who));
    }
    ASSERT_FALSE(std::current_exception());
    work(random, 100'000);
  });
}

TEST(Convoy, APreemptedOwnerAndAHundredContendersFinishOnOneP) {
  for (const Preempt mode : {Preempt::kDemand, Preempt::kGo}) {
    std::mutex mutex;
    int served = 0;
    std::atomic<int> arrived = 0;
    const Stats stats = runToEnd({.procs = 1, .preempt = mode, .timeSlice = 100us}, [&] {
      WaitGroup group;
      std::unique_lock owned(mutex);
      for (int i = 0; i < 100; ++i) {
        group.go([&] {
          ++arrived;
          const std::lock_guard held(mutex);
          ++served;
        });
      }
      while (arrived < 100) {
      }
      EXPECT_EQ(served, 0);
      owned.unlock();
      group.wait();
    });
    EXPECT_EQ(served, 100);
    EXPECT_GT(stats.holds, 0U);
  }
}

}  // namespace
}  // namespace gort::test
