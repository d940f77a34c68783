// sysmon's decisions, with time as an argument.
#include "sysmon/sysmon.h"

#include <gtest/gtest.h>

#include "sched/world.h"

namespace gort::detail {
namespace {

const Modes kOnDemand = Settings(Options{}).modes();

constexpr Levels kFresh = bit(0);
constexpr Levels kHogs = bit(kLastLevel);

PSample running(Job job, bool resumed, Nanos ran) {
  job.preempted = resumed;
  return {.turn = planTurn(job, {job.level, job.level}, {}, kOnDemand), .ran = ran};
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
  EXPECT_TRUE(judge(due, {.waiting = kHogs, .convoy = true}, kOnDemand).outsideLibc);
  EXPECT_FALSE(judge(due, {.waiting = kHogs}, kOnDemand).outsideLibc);
  EXPECT_FALSE(judge(due, {.waiting = kFresh, .convoy = true}, kOnDemand).outsideLibc);
  EXPECT_FALSE(judge(due, {.stopping = true, .convoy = true}, kOnDemand).outsideLibc);
  EXPECT_FALSE(
      judge(hogAfter(11 * kMilli), {.waiting = kHogs, .convoy = true}, kOnDemand).outsideLibc);
}

TEST(Judge, ASyscallKeepsItsPLongerWhileNothingWaits) {
  EXPECT_FALSE(judge(syscallAfter(kSyscallGrace - 1), {.waiting = kHogs}, kOnDemand).retake);
  EXPECT_TRUE(judge(syscallAfter(kSyscallGrace), {.waiting = kHogs}, kOnDemand).retake);
  EXPECT_FALSE(judge(syscallAfter(kIdleSyscallGrace - 1), {}, kOnDemand).retake);
  EXPECT_TRUE(judge(syscallAfter(kIdleSyscallGrace), {}, kOnDemand).retake);
  const Modes noHandoff{.handoff = false, .slices = kOnDemand.slices};
  EXPECT_FALSE(judge(syscallAfter(1000 * kMilli), {.waiting = kHogs}, noHandoff).retake);
}

TEST(Judge, WhereCallsAreMostlyBriefOneThatIsBusyKeepsItsPALittleLonger) {
  PSample call = syscallAfter(kSyscallGrace);
  call.mostlyBrief = true;
  const Verdict early = judge(call, {.waiting = kFresh}, kOnDemand);
  EXPECT_TRUE(early.retakeIfAsleep);
  EXPECT_FALSE(early.retake);
  call.inSyscall = kBusySyscallGrace;
  EXPECT_TRUE(judge(call, {.waiting = kFresh}, kOnDemand).retake);
}

TEST(Judge, AWaitForACoreIsNotHeldAgainstAWokenJobOrABriefCall) {
  PSample woken = running({}, false, 3 * kMilli);
  EXPECT_FALSE(woken.mayLackACore(/*relaxed=*/false));
  EXPECT_FALSE(hogAfter(3 * kMilli).mayLackACore(/*relaxed=*/true));
  ASSERT_TRUE(woken.mayLackACore(/*relaxed=*/true));
  woken.discount(2900 * kMicro);
  EXPECT_FALSE(judge(woken, {.waiting = kFresh}, kOnDemand).ask);

  PSample call = syscallAfter(3 * kMilli);
  call.ran = call.inSyscall;
  EXPECT_FALSE(call.mayLackACore(/*relaxed=*/true));
  call.mostlyBrief = true;
  ASSERT_TRUE(call.mayLackACore(/*relaxed=*/false));
  call.discount(2900 * kMicro);
  EXPECT_FALSE(judge(call, {.waiting = kFresh}, kOnDemand).retake);
}

/// Whether a P that makes progress can put off the check that is about to come.
bool putsOffACheck(Sched& sched) {
  std::make_unique<Sysmon>(sched)->check(false);
  sched.alarm.noteChange();
  const Nanos due = sched.alarm.due();
  sched.alarm.keepWithin(due, sched.alarm.delay(), /*mayPostpone=*/true);
  return sched.alarm.due() > due;
}

TEST(SoleP, IsSoleAgainOnceTheOthersAreGivenUp) {
  Sched sched({});
  for (const int procs : {1, 4, 1}) {
    resize(sched, procs);
    EXPECT_EQ(putsOffACheck(sched), procs == 1);
  }
}

TEST(Traffic, RelaxesOnlyUnderHeavyTrafficWithoutTrouble) {
  Traffic traffic;
  traffic.update(100 * kMilli, false, 100, 0);
  EXPECT_FALSE(traffic.isRelaxed());
  traffic.update(200 * kMilli, false, 10'000, 0);
  EXPECT_TRUE(traffic.isRelaxed());
  traffic.update(201 * kMilli, false, 10'100, 1);
  EXPECT_FALSE(traffic.isRelaxed());
  traffic.update(300 * kMilli, false, 20'000, 1);
  EXPECT_TRUE(traffic.isRelaxed());
  traffic.update(traffic.relaxedUntil(), false, 20'000, 1);
  EXPECT_FALSE(traffic.isRelaxed());
  EXPECT_EQ(traffic.relaxedUntil(), kNever);
}

TEST(Traffic, RelaxesUnderUnbrokenWorkUntilAPIsSeenIdle) {
  Traffic traffic;
  for (int check = 1; check <= 100; ++check) traffic.update(check * kMilli, true, check, 0);
  EXPECT_TRUE(traffic.isRelaxed());
  traffic.update(101 * kMilli, false, 101, 0);
  EXPECT_FALSE(traffic.isRelaxed());
}

}  // namespace
}  // namespace gort::detail
