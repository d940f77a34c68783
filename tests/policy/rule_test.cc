// The policy's decisions, one at a time.
#include <gtest/gtest.h>

#include "policy/pacer.h"
#include "policy/turn.h"

namespace gort::detail {
namespace {

constexpr Slices kSlices{200 * kMicro, 10 * kMilli};
constexpr Modes kModes{.slices = kSlices};
constexpr Levels kHogs = bit(kLastLevel);

Job jobWith(Nanos service) {
  Job job;
  job.charge(service, kSlices);
  return job;
}

Nanos oneEach(Level) { return 1; }

/// Of a P that `level` has had to itself for long.
Shares crowdedBy(Level level) {
  Shares shares;
  shares.charge({level, level}, kSecond, 0, oneEach, kSlices);
  return shares;
}

Turn turnOf(Job job, bool resumed = true) {
  job.preempted = resumed;
  return planTurn(job, {job.level, job.level}, crowdedBy(0), kModes);
}

TEST(Rule, ALevelEndsWhereTheNextBegins) {
  for (Level level = 1; level < kLevels; ++level) {
    EXPECT_EQ(kSlices.startOf(level), kSlices.first << (level - 1));
    EXPECT_EQ(kSlices.levelOf(kSlices.startOf(level) - 1), level - 1);
    EXPECT_EQ(kSlices.levelOf(kSlices.startOf(level)), level);
  }
}

TEST(Rule, WaitingForgivesItsLengthButNothingBelowTheWaker) {
  Job job = jobWith(5 * kMilli);
  job.forgive(kMilli, 0, kSlices);
  EXPECT_EQ(job.service, 4 * kMilli);
  job.forgive(kSecond, 6 * kMilli, kSlices);
  EXPECT_EQ(job.service, 4 * kMilli);
  job.forgive(kSecond, kMilli, kSlices);
  EXPECT_EQ(job.service, kMilli);

  job = jobWith(3600 * kSecond);
  job.forgive(kSecond / 2, 0, kSlices);
  EXPECT_EQ(job.level, 0);
}

TEST(Rule, AnEarlierLevelStopsAResumedJobAtOnceAndAWokenOneAfterAFirstSlice) {
  EXPECT_EQ(turnOf(jobWith(kMilli)).allowed(bit(2), kSlices), 0);
  EXPECT_EQ(turnOf(jobWith(kMilli), false).allowed(bit(2), kSlices), kSlices.first);
  EXPECT_EQ(turnOf({}).allowed(bit(0), kSlices), kSlices.first);
  EXPECT_EQ(turnOf({}).allowed(0, kSlices), kNever);
}

TEST(Rule, AJobRunsUntilItIsNoLongerAheadOrOwesTooMuch) {
  const Turn turn = turnOf(jobWith(kMilli));
  EXPECT_EQ(turn.allowed(bit(3), kSlices), 600 * kMicro);
  EXPECT_EQ(turn.allowed(bit(5), kSlices), 2200 * kMicro);
  EXPECT_EQ(turn.allowed(kHogs, kSlices), 4 * kMilli);
  EXPECT_EQ(turnOf(jobWith(kSecond)).allowed(kHogs, kSlices), kSlices.full);
}

TEST(Rule, AnInterruptedJobKeepsItsPlaceAndTheRestOfItsTurn) {
  Job hog = jobWith(kSecond);
  EXPECT_TRUE(keepRestOfTurn(hog, turnOf(hog), 4 * kMilli, kLastLevel, kSlices));
  const Turn rest = turnOf(hog);
  EXPECT_EQ(rest.allowed(kHogs, kSlices), 6 * kMilli);
  EXPECT_FALSE(keepRestOfTurn(hog, rest, 6 * kMilli, kLastLevel, kSlices));

  Job sinking = jobWith(1500 * kMicro);
  EXPECT_FALSE(keepRestOfTurn(sinking, turnOf(sinking), 200 * kMicro, sinking.level + 1, kSlices));
}

TEST(Rule, ABorrowedPlaceIsReviewedAfterAFirstSlice) {
  Job hog = jobWith(kSecond);
  hog.preempted = true;
  EXPECT_EQ(planTurn(hog, {6, 6}, {}, kModes).allowed(bit(6), kSlices), kSlices.first);
}

TEST(Rule, ABorrowerStaysAheadOfLaterLevelsUntilItOwesTooMuchOrTheLoanEnds) {
  Job hog = jobWith(kSecond);
  Turn turn = planTurn(hog, {0, 0}, crowdedBy(0), kModes);
  turn.loan = 0;
  EXPECT_EQ(turn.allowed(bit(1), kSlices), 4 * kMilli);
  EXPECT_EQ(turn.allowed(bit(0) | bit(1), kSlices), kSlices.first);
  turn.loan = 1;
  EXPECT_EQ(turn.allowed(bit(1), kSlices), kSlices.first);
}

TEST(Rule, ATurnThatBeganInAnotherModeOwesAsMuchOnceTheModeChanges) {
  for (const Preempt preempt : {Preempt::kOff, Preempt::kGo, Preempt::kDemand}) {
    Job job;
    const Turn turn = planTurn(job, {0, 0}, crowdedBy(0), {.preempt = preempt, .slices = kSlices});
    EXPECT_EQ(turn.allowed(kHogs, kSlices), 4 * kMilli);
  }
}

TEST(Rule, ACrowdOfLongJobsOwesALongerOneNoMoreThanEachGets) {
  const auto owedAfter = [](Level level, Nanos time) {
    Shares shares = crowdedBy(0);
    const auto jobsIn = [level](Level each) -> Nanos { return each == level ? 99 : 1; };
    shares.charge({level, level}, time, bit(level) | kHogs, jobsIn, kSlices);
    return crowdedBy(0).credit(level, kSlices) - shares.credit(level, kSlices);
  };
  EXPECT_EQ(owedAfter(6, 4 * kMilli), kMilli);
  EXPECT_EQ(owedAfter(7, 4 * kMilli), 40 * kMicro);
}

TEST(Rule, EveryLevelThatWaitsGetsItsPartOfAFifth) {
  for (Levels waiting = 3; waiting < bit(kLevels); waiting += 2) {
    Shares shares;
    std::array<Nanos, kLevels> had{};
    constexpr Nanos kSpan = 250 * kMilli;
    for (Nanos now = 0; now < kSpan;) {
      const Choice choice = shares.choose(waiting, 0, kSlices);
      const Nanos time = choice.isOwed() ? Shares::payment(choice.rank, kSlices) : kSlices.first;
      shares.charge(choice, time, waiting, oneEach, kSlices);
      had[choice.level] += time;
      now += time;
    }
    const Nanos part = kSpan / 5 / (std::popcount(waiting) - 1);
    for (Levels left = waiting & after(0); left != 0; left &= left - 1) {
      ASSERT_LE(std::abs(had[firstOf(left)] - part), 2 * kMilli) << "levels " << waiting;
    }
  }
}

TEST(Rule, TheFirstLevelDoesNotWaitForTheDebtOfALaterOne) {
  Shares shares = crowdedBy(5);
  shares.charge({5, 5}, 4 * kMilli, kHogs, oneEach, kSlices);
  EXPECT_EQ(shares.choose(bit(5) | kHogs, 0, kSlices).level, kLastLevel);
  EXPECT_EQ(shares.choose(bit(5) | kHogs, 0, kSlices).rank, 5);
  EXPECT_EQ(shares.choose(bit(0) | bit(5) | kHogs, 0, kSlices).level, 0);
}

TEST(Rule, ABurstPaysNothingForTenMillisecondsAndAPauseRenewsThat) {
  Shares shares;
  const auto runs = [&](Nanos time) { shares.charge({3, 3}, time, kHogs, oneEach, kSlices); };
  const auto pays = [&] { return shares.choose(bit(3) | kHogs, 0, kSlices).isOwed(); };
  Job job = jobWith(kMilli);
  EXPECT_EQ(planTurn(job, {3, 3}, shares, kModes).allowed(kHogs, kSlices), 10 * kMilli);
  runs(9 * kMilli);
  EXPECT_FALSE(pays());
  runs(kMilli);
  EXPECT_TRUE(pays());
  shares.rest(kMilli, kSlices);
  runs(3 * kMilli);
  EXPECT_FALSE(pays());
  runs(kMilli);
  EXPECT_TRUE(pays());
}

// Or a client could starve them by leaving gaps.
TEST(Rule, BurstsOfAnyLengthLeaveLaterLevelsAFifth) {
  for (const int burst : {1, 10, 49, 50, 51, 200}) {  // in first slices
    for (const Nanos gap : {kMicro, 100 * kMicro, kMilli, 3 * kMilli}) {
      Shares shares;
      Nanos now = 0, hogsHad = 0;
      const auto run = [&](Choice choice, Nanos time, Levels waiting) {
        shares.charge(choice, time, waiting, oneEach, kSlices);
        now += time;
        hogsHad += choice.level == kLastLevel ? time : 0;
      };
      while (now < 2 * kSecond) {
        for (int left = burst; left > 0;) {
          const Choice choice = shares.choose(bit(0) | kHogs, 0, kSlices);
          run(choice, choice.isOwed() ? Shares::payment(0, kSlices) : kSlices.first,
              bit(0) | kHogs);
          left -= choice.isOwed() ? 0 : 1;
        }
        run({kLastLevel, kLastLevel}, gap, kHogs);
      }
      EXPECT_GE(hogsHad, now * 19 / 100) << "bursts of " << burst << ", gaps of " << gap;
    }
  }
}

TEST(Rule, APausedLevelRunsOnlyOnWhatItIsOwed) {
  Shares shares;
  EXPECT_EQ(shares.choose(kHogs, kHogs, kSlices).level, kLevels);
  shares.charge({0, 0}, 2 * kMilli, kHogs, oneEach, kSlices);
  EXPECT_TRUE(shares.choose(kHogs, kHogs, kSlices).isOwed());
}

TEST(Rule, AWaitingJobStopsOnePAndThatWhoseJobHasHadMost) {
  EXPECT_GT(turnOf(jobWith(kSecond)).seniority(0, kSlices),
            turnOf(jobWith(kMilli)).seniority(kMilli, kSlices));
  Backlog backlog;
  backlog.add(2, 1);
  backlog.add(kLastLevel, 5);
  backlog.claim(bit(1));
  EXPECT_EQ(backlog.levels(), bit(2) | kHogs);
  backlog.claim(0);
  EXPECT_EQ(backlog.levels(), kHogs);
}

TEST(Rule, AShortTimeSliceShortensTheTurnsOfEveryLevel) {
  constexpr Slices kShort{200 * kMicro, 200 * kMicro};
  for (Level level = 0; level < kLevels; ++level) {
    Job job{.service = kShort.startOf(level), .level = level, .preempted = true};
    EXPECT_LE(planTurn(job, {level, level}, {}, {.slices = kShort}).allowed(bit(level), kShort),
              16 * kShort.full);
  }
}

TEST(Rule, TheFirstLevelIsNeverPausedAndAQuietPeriodEndsAPause) {
  Pacer pacer({50 * kMilli, 100 * kMilli}, 0, 0);
  const Pacer::Pause pause = pacer.decide(100 * kMilli, 100 * kMilli, kSlices);
  EXPECT_EQ(pause.levels, after(0));
  EXPECT_GT(pause.until, 100 * kMilli);
  EXPECT_EQ(pacer.decide(200 * kMilli, 100 * kMilli, kSlices).levels, 0U);
}

TEST(Rule, APauseThatHasLastedAPeriodIsLiftedForOneStep) {
  Pacer pacer({50 * kMilli, 100 * kMilli}, 0, 0);
  Nanos now = 0;
  const auto lastLevelRuns = [&](Nanos more) {
    return (pacer.decide(now, now * 46 / 100 + more, kSlices).levels & bit(kLastLevel)) == 0;
  };
  while (lastLevelRuns(0)) now += kMilli;
  while (!lastLevelRuns(0)) now += kMilli;
  now += pacer.step(1);
  EXPECT_FALSE(lastLevelRuns(pacer.step(1)));
}

TEST(Rule, NoPauseOutlastsAPeriodWhateverElseUsesTheQuota) {
  for (const int percent : {92, 100}) {
    Pacer pacer({50 * kMilli, 100 * kMilli}, 0, 0);
    Nanos lastFree = 0;
    for (Nanos now = kMilli; now < 2 * kSecond; now += kMilli) {
      const Levels paused = pacer.decide(now, now * percent / 200, kSlices).levels;
      if ((paused & bit(kLastLevel)) == 0) lastFree = now;
      ASSERT_LE(now - lastFree, 101 * kMilli) << percent;
    }
  }
}

}  // namespace
}  // namespace gort::detail
