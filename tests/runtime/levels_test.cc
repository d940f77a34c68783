// What a job is charged, and who then runs first.
#include "support/levels.h"

#include <gmock/gmock.h>

#include <vector>

namespace gort::test {
namespace {

using testing::ElementsAre;

// Far more than a call of the runtime takes, under a sanitizer too.
constexpr Options kWideLevels{.procs = 1, .handoff = false, .firstSlice = 4ms};

TEST(Service, DoublesFromLevelToLevelUntilANewJobBegins) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    std::vector<int> levels{nextLevel()};
    for (const auto more : {6ms, 6ms, 12ms}) burn(more), levels.push_back(nextLevel());
    beginJob();
    levels.push_back(nextLevel());
    EXPECT_THAT(levels, ElementsAre(0, 1, 2, 3, 0));
  });
}

TEST(Service, IsNotTimeInWhichTheThreadDidNotRun) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    ::usleep(50'000);  // as when the kernel takes the core away
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, IsNotTimeThatWasLostInARunTooShortToEndALevel) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    ::usleep(3000);
    async([] { beginJob(), burn(20ms); }).get();
    burn(1500us);
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, IsNotTimeThatWasLostAfterManyShortRuns) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    for (const int runs : {100, 200, 300, 400}) {
      for (int run = 0; run < runs; ++run) beginJob(), burn(20us), yield();
      beginJob();
      ::usleep(20'000);
      EXPECT_EQ(nextLevel(), 0);
    }
  });
}

TEST(Service, AJobThatIsStoppedForTimeItDidNotHaveKeepsItsLevel) {
  runToEnd(kWideLevels, [] {
    WaitGroup group;
    beginJob();
    group.go([] {});
    ::usleep(50'000);
    group.wait();
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, IsForgivenByWaitingButNotByCallsThatReturnAtOnce) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    burn(20ms);
    for (int i = 0; i < 10; ++i) yield(), sleep(0s), blocking(::getppid);
    EXPECT_EQ(nextLevel(), 3);
    sleep(40ms);
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, OwesNothingToTimeThatWasLostBeforeTheJob) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    for (const auto lost : {7ms, 30ms}) {
      yield();
      std::this_thread::sleep_for(lost);  // as if the kernel had taken the thread away
      beginJob();
      burn(20ms);
      EXPECT_EQ(nextLevel(), 3);
    }
  });
}

TEST(Service, NorIsThatTakenOffTheJobsSecondRun) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    yield();
    ::usleep(3000);
    beginJob();
    EXPECT_EQ(nextLevel(), 0);
    burn(6ms);
    EXPECT_EQ(nextLevel(), 1);
  });
}

TEST(Service, IsForgivenGradually) {
  runToEnd(kByLevel, [] {
    sinkTo(5);
    sleep(5ms);
    EXPECT_EQ(nextLevel(), 5);
  });
}

TEST(Service, IsForgivenByABlockingCall) {
  Options options = kWideLevels;
  options.handoff = true;
  runToEnd(options, [] {
    const Timer timed(24h);
    burn(10ms);
    EXPECT_GE(nextLevel(), 2);
    blocking([] {
      ::usleep(40'000);
      while (stats().handoffs == 0) ::usleep(1000);
    });
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, PassesToAChild) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    burn(20ms);
    EXPECT_EQ(async(nextLevel).get(), 3);
  });
}

/// The deepest that `level` gives for any of twenty siblings that compute for 2 ms each.
int deepestAmongSiblings(int (*level)()) {
  // On a crowded core a turn would end early. That splits the set if it is the parent's.
  int deepest = 0;
  runToEnd(
      {.procs = 1, .preempt = Preempt::kOff, .handoff = false, .timeSlice = 1h, .firstSlice = 4ms},
      [&] {
        const Timer timed(24h);
        WaitGroup group;
        for (int i = 0; i < 20; ++i) {
          group.go([&] {
            setPreempt(Preempt::kDemand), deepest = std::max(deepest, level()), burn(2ms);
          });
        }
        group.wait();
      });
  return deepest;
}

TEST(Service, AddsUpAmongSiblings) {
  EXPECT_GE(deepestAmongSiblings([] { return snapshot().procs[0].level; }), 3);
}

TEST(Service, AddsUpAmongSiblingsThatYieldFirst) { EXPECT_GE(deepestAmongSiblings(nextLevel), 3); }

TEST(Service, ComesBackToAParentThatWaitsForItsChild) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    for (int i = 0; i < 10; ++i) async([] { burn(2ms); }).get();
    EXPECT_EQ(nextLevel(), 3);
  });
}

TEST(Service, OfAChildThatHasBegunItsOwnJobStaysWithIt) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    beginJob();
    async([] { beginJob(), burn(20ms); }).get();
    EXPECT_EQ(nextLevel(), 0);
  });
}

TEST(Service, CannotBeDodgedByAJobThatBeginsInTheFuture) {
  runToEnd(kWideLevels, [] {
    const Timer timed(24h);
    yield();
    beginJob(Clock::now() + 1h);
    burn(20ms);
    EXPECT_EQ(nextLevel(), 3);
  });
}

// With no timer or socket, so that most of their runs are not timed.
TEST(Service, GrowsInGoroutinesThatOnlyWaitForEachOther) {
  for (const auto& each : {std::pair{2, 0us}, {5, 0us}, {2, 100us}}) {
    runToEnd({.procs = 1, .firstSlice = 20us}, [count = each.first, work = each.second] {
      const auto compute = [work] { work > 0us ? burn(work) : void(); };
      std::vector<Chan<int>> ring;
      ring.reserve(count);
      for (int i = 0; i < count; ++i) ring.emplace_back();
      WaitGroup group;
      for (int i = 1; i < count; ++i) {
        group.go([&, i] {
          for (const int token : ring[i]) compute(), ring[(i + 1) % count].send(token);
          ring[(i + 1) % count].close();
        });
      }
      while (detail::currentG()->account.job.level < 8)
        compute(), ring[1].send(0), (void)ring[0].recv();
      ring[1].close();
      group.wait();
    });
  }
}

TEST(LevelOrder, TheLeastServedRunsFirstAndEqualsInTurn) {
  std::string order;
  runToEnd(kByLevel, [&] {
    Semaphore gate(0);
    WaitGroup group;
    for (const std::string name : {"9a", "3a", "0a", "9b", "3b", "1a"}) {
      group.go([&, name] {
        sinkTo(name[0] - '0');
        gate.acquire();
        order += name;
      });
      yield();
    }
    gate.release(6);
    group.wait();
  });
  EXPECT_EQ(order, "0a1a3a3b9a9b");
}

TEST(LevelOrder, SnapshotsAndTracesShowIt) {
  runToEnd(kByLevel, [] {
    Trace trace;
    WaitGroup group;
    group.go([] { sinkTo(4), yield(); });
    yield();
    const Snapshot now = snapshot();
    for (int level = 0; level < kLevels; ++level) {
      EXPECT_EQ(now.levels[level].waiting, level == 4 ? 1U : 0U);
    }
    EXPECT_EQ(now.levels[4].from, 8h);
    group.wait();
    // The child, and then the parent that has waited for it.
    EXPECT_EQ(std::ranges::count(trace.take(), 4, &TraceEvent::level), 2);
  });
}

/// Sixteen hogs that have reached the last level, and count their turns.
class OldHogs {
 public:
  OldHogs() {
    for (int me = 0; me < 16; ++me) {
      group_.go([this, me] {
        beginJob();
        while (detail::currentG()->account.job.level < kLevels - 1 && !stop_) burn(1ms), yield();
        for (++old_; !stop_;) {
          if (last_.exchange(me) != me) ++turns_;
        }
      });
    }
    await([this] { return old_ == 16; });
  }
  ~OldHogs() { stop_ = true, group_.wait(); }

  int turnsDuring(const std::function<void()>& work) {
    const int before = turns_;
    work();
    return turns_ - before;
  }

 private:
  std::atomic<int> old_ = 0;
  std::atomic<int> last_ = -1;
  std::atomic<int> turns_ = 0;
  std::atomic<bool> stop_ = false;
  WaitGroup group_;
};

// The last level begins at 20 ms.
constexpr Options kNarrowLevels{.procs = 1, .timeSlice = 5ms, .firstSlice = 20us};

TEST(LevelOrder, NoSizeOfJobWaitsForARoundOfOlderHogs) {
  runToEnd(kNarrowLevels, [] {
    OldHogs hogs;
    for (const auto work : {50us, 200us, 1000us, 2000us}) {
      std::vector<int> turns(5);
      for (int& each : turns) each = hogs.turnsDuring([&] { beginJob(), burn(work); });
      std::ranges::sort(turns);
      EXPECT_LT(turns[2], 15) << work.count() << " us";
    }
  });
}

TEST(LevelOrder, YieldingAndSpawningBuyNoPriority) {
  const std::function<void()> tricks[] = {yield, [] { async([] { burn(100us); }).get(); }};
  for (const auto& trick : tricks) {
    runToEnd(kNarrowLevels, [&] {
      const Timer timed(24h);
      while (nextLevel() < kLevels - 1) burn(100us), trick();
    });
  }
}

TEST(LevelOrder, GoroutinesThatWakeEachOtherShareOneTurnAmongTheirEquals) {
  runToEnd(kNarrowLevels, [] {
    OldHogs hogs;
    const Chan<int> ping, pong;
    const auto partner = async([&] {
      for (const int token : ping) burn(100us), pong.send(token);
    });
    const auto play = [&](int rounds) {
      while (rounds-- > 0) burn(100us), ping.send(0), (void)pong.recv();
    };
    play(250);
    EXPECT_GE(hogs.turnsDuring([&] { play(100); }), 16);
    ping.close();
  });
}

}  // namespace
}  // namespace gort::test
