// Blocking a thread, with and without saying so.
#include <poll.h>

#include <csignal>
#include <fstream>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Syscall);

class Pipe {
 public:
  Pipe() { EXPECT_EQ(::pipe(ends_), 0); }
  ~Pipe() { ::close(ends_[0]), ::close(ends_[1]); }
  void put(int count = 1) const {
    EXPECT_EQ(::write(ends_[1], std::string(count, 'x').data(), count), count);
  }
  int readEnd() const { return ends_[0]; }
  void take() const {
    char byte = 0;
    EXPECT_EQ(::read(ends_[0], &byte, 1), 1);
  }

 private:
  int ends_[2] = {};
};

/// More readers than Ps block until a goroutine writes, which it can only do on a P they gave up.
void readersOutnumberPs(int readers, const std::function<void(const Pipe&)>& read) {
  const Pipe pipe;
  std::atomic<int> started = 0;
  WaitGroup group;
  for (int i = 0; i < readers; ++i) group.go([&] { ++started, read(pipe); });
  await([&] { return started == readers; });
  pipe.put(readers);
  group.wait();
}

TEST_P(Syscall, ABlockedCallGivesUpItsP) {
  options.preempt = Preempt::kOff;
  const Stats stats = run([&] {
    readersOutnumberPs(options.procs + 8, [](const Pipe& pipe) { blocking([&] { pipe.take(); }); });
  });
  EXPECT_GE(stats.handoffs, 8U);
  EXPECT_EQ(stats.syscalls, options.procs + 8U);
}

TEST_P(Syscall, SoDoesOneThatWasNotAnnounced) {
  options.preempt = Preempt::kOff;
  const Stats stats =
      run([&] { readersOutnumberPs(options.procs + 8, [](const Pipe& pipe) { pipe.take(); }); });
  EXPECT_GE(stats.handoffs, 8U);
}

TEST_P(Syscall, WithHandoffOffTheyTakeTurns) {
  options.handoff = false;
  std::atomic<int> inside = 0;
  std::atomic<bool> exceeded = false;
  const Stats stats = run([&] {
    for (int i = 0; i < options.procs + 8; ++i) {
      go([&] {
        blocking([&] {
          if (++inside > options.procs) exceeded = true;
          ::usleep(2000);
          --inside;
        });
      });
    }
  });
  EXPECT_FALSE(exceeded);
  EXPECT_EQ(stats.handoffs, 0U);
}

TEST_P(Syscall, CallsThatReturnAtOnceRarelyLoseTheirP) {
  const Stats stats = run([&] {
    for (int i = 0; i < options.procs + 1; ++i) {
      go([] {
        for (int call = 0; call < scaled(20'000); ++call) blocking(::getppid);
      });
    }
  });
  EXPECT_LT(stats.handoffs * 100, stats.syscalls);
}

TEST(ExitSyscall, TakesAnIdlePOnTheSameThread) {
  runToEnd({.procs = 1}, [] {
    const int home = threadId();
    blocking([] {
      while (stats().handoffs == 0 || snapshot().procs[0].state != "idle" ||
             std::ranges::count(snapshot().threads, "polling", &Snapshot::Thread::state) == 0) {
        ::usleep(500);
      }
    });
    EXPECT_EQ(threadId(), home);
  });
}

TEST(ExitSyscall, QueuesTheGoroutineIfEveryPIsBusy) {
  EXPECT_GE(runToEnd(kInOrder, returnToABusyP).handoffs, 1U);
}

TEST(Blocking, ASiteThatHasBeenSlowHandsOffAtOnce) {
  runToEnd({.procs = 1}, [] {
    const auto keptItsP = [](bool slow) {
      return blocking([slow] {
        const bool kept = snapshot().procs[0].state == "syscall";
        while (slow && snapshot().procs[0].state == "syscall") ::usleep(500);
        if (slow) ::usleep(500);
        return kept;
      });
    };
    keptItsP(true), keptItsP(true);
    EXPECT_FALSE(keptItsP(true));
    while (!keptItsP(false)) {  // and quick calls take that back
    }
  });
}

TEST_P(Syscall, ResultsErrnoAndExceptionsComeThrough) {
  run([&] {
    sleep(1ms);
    for (int i = 0; i < 16; ++i) {
      go([i] {
        EXPECT_EQ(blocking([i] { return ::usleep(1000), errno = 100 + i, i; }), i);
        EXPECT_EQ(errno, 100 + i);
        EXPECT_THROW(blocking([] { ::usleep(1000), throw std::runtime_error("x"); }),
                     std::runtime_error);
        EXPECT_EQ(std::uncaught_exceptions(), 0);
      });
    }
  });
}

TEST_P(Syscall, NoSignalOfOursReachesBlocking) {
  options.timeSlice = options.firstSlice = 20us;
  std::atomic<int> interrupted = 0;
  const Stats stats = run([&] {
    for (int i = 0; i < options.procs + 3; ++i) {
      go([&, i] {
        for (int round = 0; round < 200 || gort::stats().signals < 200; ++round) {
          burn(std::chrono::microseconds((round * 7 + i) % 90));
          if (blocking([] { return ::usleep(20); }) != 0) ++interrupted;
        }
      });
    }
  });
  EXPECT_GE(stats.signals, 200U);
  EXPECT_EQ(interrupted, 0);
}

// poll fails with EINTR on any signal, SA_RESTART or not.
TEST(Bare, ASleepingThreadIsNotSignalled) {
  for (const bool handoff : {true, false}) {
    runToEnd({.procs = 1, .handoff = handoff, .timeSlice = 1ms}, [] {
      const Pipe pipe;
      const std::string state = "/proc/self/task/" + std::to_string(threadId()) + "/stat";
      std::jthread thread([&] {
        for (std::string word; word != "S";) std::ifstream(state) >> word >> word >> word;
        const std::uint64_t signals = stats().signals;
        go([] {});  // so that the sleeper is in the way
        std::this_thread::sleep_for(20ms);
        EXPECT_EQ(stats().signals, signals);
        pipe.put();
      });
      pollfd file{pipe.readEnd(), POLLIN, 0};
      EXPECT_EQ(::poll(&file, 1, -1), 1);
      blocking([&] { thread.join(); });
    });
  }
}

TEST(Blocking, ALoopOfQuickCallsStillGivesWay) {
  runToEnd({.procs = 1}, [] {
    auto looper = async([](const std::stop_token& stop) {
      while (!stop.stop_requested()) blocking(::getppid);
    });
    for (int i = 0; i < 20; ++i) EXPECT_TRUE(sleep(100us));
  });
}

TEST(Bare, ALostGoroutineThatComputesAgainIsStopped) {
  runToEnd({.procs = 1}, [] {
    const Pipe pipe;
    std::atomic<bool> stop = false;
    std::atomic<int> tid = 0;
    const auto stateOfIt = [&] {
      const Snapshot now = snapshot();
      const auto it = std::ranges::find(now.threads, tid.load(), &Snapshot::Thread::tid);
      return it != now.threads.end() ? it->state : "";
    };
    WaitGroup group;
    group.go([&] { tid = threadId(), pipe.take(), spinUntil(stop); });
    await([&] { return stateOfIt() == "lost"; });
    pipe.put();
    while (stateOfIt() != "held") yield();
    stop = true;
    group.wait();
  });
  EXPECT_GT(stats().handoffs, 0U);
}

TEST_P(Syscall, AStraySignalIsHarmlessAndReachesTheProgramsHandler) {
  static std::atomic<int> seen;
  seen = 0;
  static std::atomic<int> seenBy;
  const auto before = std::signal(SIGURG, [](int) { seenBy = threadId(), ++seen; });
  run([] {
    for (int i = 1; i <= 20; ++i) {
      seenBy = 0;
      ::kill(::getpid(), SIGURG);
      // The kernel picks the main thread, unless that is inside pthread_create or the last handler.
      EXPECT_TRUE(blocking([] { return ::usleep(200) == 0 || seenBy == threadId(); }))
          << "something other than the stray signal broke the sleep";
      await([i] { return seen == 2 * i - 1; });
      blocking([] { ::raise(SIGURG); });
      EXPECT_EQ(seen, 2 * i);
    }
  });
  EXPECT_NE(std::signal(SIGURG, before), SIG_DFL) << "the handler should be back";
}

}  // namespace
}  // namespace gort::test
