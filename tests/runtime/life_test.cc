// A run's start and end, its threads, and stopping the world.
#include <gmock/gmock.h>
#include <poll.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

using testing::ExitedWithCode;
using testing::HasSubstr;

GORT_AT_EVERY_P_COUNT(Life);

long countEntries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST_P(Life, RunsFollowEachOtherAndLeaveNothing) {
  run([] {});
  const long descriptors = countEntries("/proc/self/fd");
  int ran = 0;
  for (int i = 0; i < 30; ++i) EXPECT_EQ(run([&] { go([&] { yield(), ++ran; }); }).threads, 0);
  EXPECT_EQ(ran, 30);
  EXPECT_EQ(countEntries("/proc/self/fd"), descriptors);
  EXPECT_THROW(gort::run([] { throw std::range_error("x"); }), std::range_error);
}

TEST(Run, RefusesBadOptionsByName) {
  const auto complaint = [](const Options& options) -> std::string {
    try {
      gort::run(options, [] {});
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(complaint({.procs = -1}), HasSubstr("procs"));
  EXPECT_THAT(complaint({.stackSize = 1}), HasSubstr("stackSize"));
  EXPECT_THAT(complaint({.maxThreads = 0}), HasSubstr("maxThreads"));
  EXPECT_THAT(complaint({.timeSlice = 0s}), HasSubstr("timeSlice"));
}

TEST_P(Life, ParkedGoroutinesAreAbandonedAndStaySo) {
  const Watchdog watchdog;
  Semaphore never(0);
  bool resumed = false;
  gort::run(options, [&] {
    go([&] { never.acquire(), resumed = true; });
    go([&] { sleep(1h), resumed = true; });
  });
  EXPECT_EQ(stats().goroutines, 2U);
  run([&] { never.release(), sleep(1ms); });
  EXPECT_TRUE(never.tryAcquire());
  EXPECT_FALSE(resumed);
}

TEST_P(Life, AfterTheGraceAHeldGoroutineIsCutLooseWithItsLock) {
  const Watchdog watchdog;
  const auto state =
      std::make_shared<std::tuple<std::mutex, std::atomic<bool>, std::atomic<int>>>();
  auto& [mutex, stop, started] = *state;
  options.exitGrace = 20ms;
  gort::run(options, [&options = options, state] {
    for (int i = 0; i < options.procs + 2; ++i) {
      go([state, i] {
        auto& [lock, end, count] = *state;
        const auto held = i == 0 ? std::unique_lock(lock) : std::unique_lock<std::mutex>();
        ++count, spinUntil(end);
      });
    }
    await([&] { return std::get<2>(*state) == options.procs + 2; });
  });
  EXPECT_EQ(stats().goroutines, options.procs + 2U);
  stop = true;
  mutex.lock(), mutex.unlock();
}

/// Hogs that spend most of their time inside the allocator's lock or stdio's. They print nothing,
/// since glibc 2.36's exit() takes a stream's buffer from under any thread that is filling it.
void startLockOwners() {
  static FILE* const kSink = std::fopen("/dev/null", "w");
  for (int i = 0; i < 6; ++i) {
    go([i] {
      while (i % 2 == 0) std::fprintf(kSink, "%.0d%.0d%.0d%.0d", 0, 0, 0, 0);
      for (;;) std::free(std::calloc(60'000, 1));
    });
  }
  await([] { return stats().holds > 30; });
}

TEST(ExitDeathTest, TheProcessEndsWhileHeldGoroutinesOwnLibcLocks) {
  for (const bool handoff : {true, false}) {
    const Options options{.procs = 1, .handoff = handoff, .timeSlice = 200us, .exitGrace = 10ms};
    const auto leave = [] {
      std::fflush(nullptr), detail::kSanitized ? std::_Exit(7) : std::exit(7);
    };
    EXPECT_EXIT((::alarm(60), gort::run(options, [&] { startLockOwners(), leave(); })),
                ExitedWithCode(7), "");
    EXPECT_EXIT((::alarm(60), gort::run(options, startLockOwners), leave()), ExitedWithCode(7), "");
  }
}

TEST_P(Life, AtTheThreadCapEverythingStillFinishes) {
  for (const int cap : {1, 3}) {
    options.maxThreads = cap;
    options.timeSlice = 200us;
    std::mutex mutex;
    int finished = 0;
    run([&] {
      WaitGroup group;
      for (int i = 0; i < 24; ++i) {
        group.go([&, i] {
          if (i % 3 == 0) blocking([] { ::usleep(500); });
          if (i % 3 == 1) ::usleep(500);
          const std::lock_guard held(mutex);
          burn(500us), ++finished;
          EXPECT_LE(stats().threads, cap);
        });
      }
      group.wait();
    });
    EXPECT_EQ(finished, 24);
  }
}

TEST(ThreadCap, ThePOfABlockedThreadDoesNotStrandItsWork) {
  runToEnd({.procs = 2, .maxThreads = 2}, [] {
    std::atomic<bool> spinning = false, done = false;
    Semaphore acted(0);
    WaitGroup group;
    group.go([&] {
      for (spinning = true; !done;) yield();
    });
    spinUntil(spinning);
    group.go([&] { sleep(100us), acted.release(); });
    blocking([&] { acted.acquire(); });
    done = true;
    group.wait();
    EXPECT_EQ(stats().threads, 2);
  });
}

TEST(SetProcs, TheTimersOfAPThatIsGivenUpFireBesideAHog) {
  runToEnd({.procs = 4}, [] {
    std::atomic<int> started = 0, woken = 0;
    for (int i = 0; i < 4; ++i) {
      go([&] {
        for (++started; started < 4;) {
        }
        sleep(30ms), ++woken;
      });
    }
    await([&] { return started == 4; });
    EXPECT_EQ(setProcs(1), 4);
    while (woken < 4) {
    }
  });
}

TEST_P(Life, IdleThreadsEndAndThenNothingWakes) {
  options.idleGrace = 10ms;
  run([] {
    WaitGroup group;
    Semaphore gate(0);
    for (int i = 0; i < 30; ++i) group.go([&] { blocking([&] { gate.acquire(); }); });
    await([] { return stats().threads >= 30; });
    gate.release(30);
    group.wait();

    // A plain thread waits for a spell in which no other thread runs at all.
    std::jthread observer([&] {
      const auto switches = [] {
        std::string all;
        for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
          if (task.path().filename() == std::to_string(threadId())) continue;
          std::ifstream status(task.path() / "status");
          std::string name;
          std::getline(status, name);
          const bool ours = name.find("gort-") != std::string::npos ||
                            task.path().filename() == std::to_string(::getpid());
          for (std::string line; ours && std::getline(status, line);) {
            if (line.starts_with("voluntary")) all += line;
          }
        }
        return all;
      };
      for (std::string before; std::exchange(before, switches()) != before;) {
        std::this_thread::sleep_for(250ms);
      }
      EXPECT_LE(stats().threads, 3);
      gate.release();
    });
    gate.acquire();
    blocking([&] { observer.join(); });
  });
}

TEST_P(Life, AnInfiniteLoopCannotHoldUpAStop) {
  options.timeSlice = 1h;
  std::atomic<bool> stop = false;
  std::atomic<long> steps = 0;
  const auto loop = [&] {
    while (!stop.load(std::memory_order_relaxed)) steps.fetch_add(1, std::memory_order_relaxed);
  };
  // Without a P: a goroutine that overran its first slice here would wait an hour for the next.
  const auto direct = [&] {
    for (int i = 0; i < options.procs + 1; ++i) go(loop);
    while (steps == 0) ::usleep(200);
    stopTheWorld([&] {
      const long before = steps;
      ::usleep(2000);
      EXPECT_EQ(steps, before);
    });
    stop = true;
  };
  run([&] { blocking(direct); });
}

bool hasLostItsP(const std::atomic<int>& tid) {
  const auto isIt = [&](const Snapshot::Thread& m) { return m.tid == tid && m.state == "lost"; };
  return std::ranges::any_of(snapshot().threads, isIt);
}

/// A goroutine loses its P in a bare wait for a lock, gets the lock before or during a stop, and
/// then counts. Returns how far it counts while the world is stopped.
long stepsAfterABareWait(int procs, bool wakesDuringTheStop) {
  std::mutex gate;
  std::atomic<int> tid = 0;
  std::atomic<bool> stop = false;
  std::atomic<long> steps = 0;
  long during = 0;
  const auto direct = [&] {
    std::unique_lock closed(gate);
    go([&] {
      tid = threadId();
      const std::lock_guard passed(gate);
      while (!stop.load(std::memory_order_relaxed)) steps.fetch_add(1, std::memory_order_relaxed);
    });
    while (!hasLostItsP(tid)) setProcs(procs);  // which takes the P of a thread that sleeps
    if (!wakesDuringTheStop) closed.unlock();
    while (!wakesDuringTheStop && steps == 0) ::usleep(200);
    stopTheWorld([&] {
      const long before = steps;
      if (wakesDuringTheStop) closed.unlock();
      ::usleep(5000);
      during = steps - before;
    });
    while (steps == 0) ::usleep(200);
    stop = true;
  };
  runToEnd({.procs = procs}, [&] { blocking(direct); });
  return during;
}

TEST_P(Life, AStopHoldsAGoroutineThatComputesWithoutItsP) {
  EXPECT_EQ(stepsAfterABareWait(options.procs, false), 0);
}

TEST_P(Life, AStopHoldsAGoroutineThatGetsALockMeanwhile) {
  EXPECT_EQ(stepsAfterABareWait(options.procs, true), 0);
}

bool isAsleep(int tid) {
  std::string id, name, state;
  std::ifstream("/proc/self/task/" + std::to_string(tid) + "/stat") >> id >> name >> state;
  return state == "S";
}

TEST_P(Life, AStopDoesNotInterruptABareSleep) {
  std::atomic<int> tid = 0;
  std::atomic<int> interruptions = 0;
  int before = 0;
  int ends[2];
  ASSERT_EQ(::pipe(ends), 0);
  const auto direct = [&] {
    go([&] {
      pollfd file{ends[0], POLLIN, 0};
      tid = threadId();
      while (::poll(&file, 1, -1) < 0) ++interruptions;
    });
    while (!hasLostItsP(tid) || !isAsleep(tid)) stopTheWorld([] {});
    before = interruptions;
    for (int i = 0; i < 10; ++i) stopTheWorld([] {});
    ::close(ends[1]);
  };
  run([&] { blocking(direct); });
  ::close(ends[0]);
  EXPECT_EQ(interruptions, before);
}

TEST_P(Life, NoGoroutineOrTimerIsLostWhenTheProcsChange) {
  std::atomic<int> finished = 0;
  run([&] {
    std::atomic<bool> stop = false;
    WaitGroup group;
    for (int i = 0; i < 60; ++i) {
      group.go([&, i] {
        while (!stop)
          i % 3 == 0 ? yield() : i % 3 == 1 ? void(sleep(300us)) : void(blocking(::getppid));
        ++finished;
      });
    }
    int before = options.procs;
    for (const int count : {3, 1, 16, 2, 1, 5, 5, 1}) {
      EXPECT_EQ(setProcs(count), std::exchange(before, count));
      EXPECT_EQ(snapshot().procs.size(), static_cast<std::size_t>(procs()));
      sleep(300us);
    }
    EXPECT_THROW(setProcs(-1), std::invalid_argument);
    stop = true;
    group.wait();
  });
  EXPECT_EQ(finished, 60);
}

TEST_P(Life, ALockedGoroutineHasItsThreadToItself) {
  options.timeSlice = 200us;
  run([] {
    std::atomic<int> home = 0;
    std::atomic<bool> stop = false;
    WaitGroup group;
    group.go([&] {
      lockOsThread(), lockOsThread(), unlockOsThread();
      home = threadId();
      for (int i = 0; i < 20; ++i) {
        yield(), sleep(50us), blocking([] { ::usleep(300); }), burn(300us);
        EXPECT_EQ(threadId(), home);
      }
      stop = true;
    });
    await([&] { return home != 0; });
    while (!stop) {
      EXPECT_NE(threadId(), home);
      yield();
    }
    group.wait();
    await([&] { return !std::filesystem::exists("/proc/self/task/" + std::to_string(home)); });
  });
}

}  // namespace

// Exported, so that a dump names them without libbacktrace too.

[[gnu::noinline]] void waitForALetter(const Chan<int>& chan) {
  chan.recv();
  asm volatile("");  // no tail call
}

[[gnu::noinline]] void goRoundInCircles(const std::atomic<bool>& stop) {
  spinUntil(stop);
  asm volatile("");
}

namespace {

TEST_P(Life, ADumpShowsEachStateAndStack) {
  run([] {
    const Chan<int> chan;
    std::atomic<bool> stop = false;
    WaitGroup group;
    for (int i = 0; i < 2; ++i) group.go([&] { waitForALetter(chan); });
    group.go([&] { goRoundInCircles(stop); });
    std::string text;
    await([&] {
      text = dumpGoroutines();
      // Each P has its own run of ids, and we may have changed P between the starts.
      return testing::Value(text,
                            testing::ContainsRegex(R"(goroutines 2, [0-9]+ \[chan receive\])")) &&
             text.find("goRoundInCircles") != text.npos;
    });
    EXPECT_THAT(text, HasSubstr("goroutine 1 [blocking]"));
    EXPECT_THAT(text, testing::ContainsRegex(R"(goroutine [0-9]+ \[held\])"));
    EXPECT_THAT(text, HasSubstr("waitForALetter"));
    stop = true, chan.close();
    group.wait();
  });
}

TEST(StuckDeathTest, ADeadlockIsReportedWithItsWaits) {
  if (GORT_TSAN) GTEST_SKIP() << "TSan's own thread might wake a goroutine, for all we know";
  const auto deadlock = [] {
    ::alarm(60);
    gort::run({.idleGrace = 10ms}, [] {
      Mutex mutex;
      mutex.lock();
      go([&] { mutex.lock(); });
      sleep(50ms);  // no deadlock yet
      waitForALetter({});
    });
  };
  EXPECT_EXIT(deadlock(), ExitedWithCode(2),
              "deadlock.*goroutine 1 .chan receive.*waitForALetter.*goroutine 2 .Mutex");
}

TEST(Stuck, AThreadThatMayWakeAGoroutineMeansNoDeadlock) {
  const Chan<int> chan;
  const std::jthread thread([&] { std::this_thread::sleep_for(50ms), chan.send(1); });
  gort::run({.idleGrace = 2ms}, [&] { EXPECT_EQ(chan.recv(), 1); });
}

TEST(StuckDeathTest, ADeadlockIsReportedOnceTheLastOtherThreadHasEnded) {
  if (GORT_TSAN) GTEST_SKIP() << "TSan's own thread never ends";
  const auto deadlock = [] {
    ::alarm(60);
    std::thread([] { std::this_thread::sleep_for(200ms); }).detach();
    gort::run({.idleGrace = 2ms}, [] { lockOsThread(), waitForALetter({}); });
  };
  EXPECT_EXIT(deadlock(), ExitedWithCode(2), "deadlock.*waitForALetter");
}

TEST(StuckDeathTest, SigquitDumpsEvenIfTheWorldWillNotStop) {
  const auto quit = [] {
    ::alarm(60);
    std::signal(SIGQUIT, SIG_DFL);
    gort::run(kInOrder, [] {
      go([] { waitForALetter({}); }), yield();
      ::kill(::getpid(), SIGQUIT);
      spinUntil(false);
    });
  };
  EXPECT_EXIT(quit(), ExitedWithCode(2), "SIGQUIT.*goroutine 1 .running.*waitForALetter");
}

TEST(RunDeathTest, MisuseIsNamed) {
  EXPECT_DEATH(gort::run([] { gort::run([] {}); }), "while another is running");
  EXPECT_DEATH(gort::run([] { stopTheWorld([] { setProcs(1); }); }), "stopped twice");
  EXPECT_DEATH(runToEnd({}, [] { go([] { throw std::range_error("nobody caught it"); }); }),
               "nobody caught it");
}

}  // namespace
}  // namespace gort::test
