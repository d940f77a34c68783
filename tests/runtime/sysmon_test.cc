// sysmon's decisions, with time as an argument.
#include "sysmon/sysmon.h"

#include <gtest/gtest.h>

#include "life/world.h"
#include "sysmon/judge.h"
#include "sysmon/pace.h"

namespace gort::detail {
namespace {

const Policy kOnDemand{Options{}};

constexpr Levels kFresh = bit(0);
constexpr Levels kHogs = bit(kLastLevel);

PSample running(Job job, bool resumed, Nanos ran) {
  return {.turn = beginTurn(job, {job.level, job.level}, resumed, {}, kOnDemand.slices),
          .ran = ran};
}

PSample hogAfter(Nanos ran) {
  return running({.service = kSecond, .level = kLastLevel}, true, ran);
}

PSample syscallAfter(Nanos time) {
  PSample sample = running({}, false, 0);
  sample.mode = Mode::kSyscall;
  sample.inSyscall = time;
  return sample;
}

TEST(Judge, AHogStopsAtOnceForAFreshJobAndAtTheEndOfItsTurnForOthers) {
  EXPECT_TRUE(judge(hogAfter(1), {.waiting = kFresh}, kOnDemand).signal);
  const Verdict early = judge(hogAfter(4 * kMilli), {.waiting = kHogs}, kOnDemand);
  EXPECT_FALSE(early.ask);
  EXPECT_EQ(early.again, 6 * kMilli);
  EXPECT_TRUE(judge(hogAfter(10 * kMilli), {.waiting = kHogs}, kOnDemand).signal);
  EXPECT_FALSE(judge(hogAfter(1000 * kMilli), {}, kOnDemand).ask);
}

TEST(Judge, OnlyAConvoyWithNoFreshJobSparesLibcAndNotForLong) {
  const PSample due = hogAfter(10 * kMilli);
  EXPECT_TRUE(judge(due, {.waiting = kHogs, .convoy = true}, kOnDemand).gently);
  EXPECT_FALSE(judge(due, {.waiting = kHogs}, kOnDemand).gently);
  EXPECT_FALSE(judge(due, {.waiting = kFresh, .convoy = true}, kOnDemand).gently);
  EXPECT_FALSE(judge(due, {.stopping = true, .convoy = true}, kOnDemand).gently);
  EXPECT_FALSE(judge(hogAfter(11 * kMilli), {.waiting = kHogs, .convoy = true}, kOnDemand).gently);
}

TEST(Judge, ASyscallKeepsItsPLongerWhileNothingWaits) {
  EXPECT_FALSE(judge(syscallAfter(kSyscallGrace - 1), {.waiting = kHogs}, kOnDemand).retake);
  EXPECT_TRUE(judge(syscallAfter(kSyscallGrace), {.waiting = kHogs}, kOnDemand).retake);
  EXPECT_FALSE(judge(syscallAfter(kIdleSyscallGrace - 1), {}, kOnDemand).retake);
  EXPECT_TRUE(judge(syscallAfter(kIdleSyscallGrace), {}, kOnDemand).retake);
  const Policy noHandoff{Options{.handoff = false}};
  EXPECT_FALSE(judge(syscallAfter(1000 * kMilli), {.waiting = kHogs}, noHandoff).retake);
}

/// Whether a P that makes progress can put off the look that is about to come.
bool putsOffALook(Sched& sched) {
  Sysmon::make(sched)->look(false);
  sched.alarm.attend();
  const Nanos due = sched.alarm.due();
  sched.alarm.shortSliceBegins(due);
  return sched.alarm.due() > due;
}

TEST(SoleP, IsSoleAgainOnceTheOthersAreGivenUp) {
  Sched sched({});
  for (const int procs : {1, 4, 1}) {
    resize(sched, procs);
    EXPECT_EQ(putsOffALook(sched), procs == 1);
  }
}

TEST(SysmonPace, RelaxesOnlyUnderHeavyTrafficWithoutTrouble) {
  Pace pace;
  pace.update(100 * kMilli, false, 100, 0);
  EXPECT_FALSE(pace.isRelaxed());
  pace.update(200 * kMilli, false, 10'000, 0);
  EXPECT_TRUE(pace.isRelaxed());
  pace.update(201 * kMilli, false, 10'100, 1);
  EXPECT_FALSE(pace.isRelaxed());
  pace.update(300 * kMilli, false, 20'000, 1);
  EXPECT_TRUE(pace.isRelaxed());
  pace.update(pace.relaxedUntil(), false, 20'000, 1);
  EXPECT_FALSE(pace.isRelaxed());
  EXPECT_EQ(pace.relaxedUntil(), kNever);
}

TEST(SysmonPace, RelaxesUnderUnbrokenWorkUntilAPIsSeenIdle) {
  Pace pace;
  for (int look = 1; look <= 100; ++look) pace.update(look * kMilli, true, look, 0);
  EXPECT_TRUE(pace.isRelaxed());
  pace.update(101 * kMilli, false, 101, 0);
  EXPECT_FALSE(pace.isRelaxed());
}

}  // namespace
}  // namespace gort::detail
