// The rules of the lanes, on a scheduler that has no threads.
#include "sched/lanes.h"

#include <gtest/gtest.h>

#include "sched/slice.h"

namespace gort::detail {
namespace {

class LaneRules : public testing::Test {
 protected:
  // Slices so long that the test's own running time is lost in them.
  Sched sched_{{.timeSlice = std::chrono::hours(20), .firstSlice = std::chrono::hours(1)}};
  const Policy& policy_ = sched_.policy;
  P p_{0};
  G g_;
  G other_;

  LaneRules() { sched_.procs = 1; }

  void queueOther(Lane lane) {
    const SchedLock lock(sched_);
    sched_.global.pushBack(lane, other_);
  }

  /// Returns the length of the slice that `g_` gets when a socket wakes it.
  Nanos wake() {
    beginSlice(sched_, p_, g_, kWoken, nanotime());
    return p_.slice.length;
  }

  void preemptAfter(Nanos ran, std::uint32_t socketCalls = 0) {
    p_.ioCalls = socketCalls;
    p_.slice.start = p_.slice.start - ran;
    ++g_.preemptions;
    SchedLock lock(sched_);
    queuePreempted(lock, p_, g_);
  }

  const G* pop(Lane lane) {
    const SchedLock lock(sched_);
    return sched_.global.popFront(lane);
  }
};

TEST_F(LaneRules, AFirstOverrunQueuesBehindTheNewlyLong) {
  queueOther(kNewlyLong);
  preemptAfter(wake());
  EXPECT_EQ(pop(kNewlyLong), &other_);
  EXPECT_EQ(pop(kNewlyLong), &g_);
  EXPECT_EQ(g_.sliceLeft, policy_.probation);
}

TEST_F(LaneRules, AGoroutineWithAPromptRecordIsExcusedOnce) {
  queueOther(kNewlyLong);
  wake();
  preemptAfter(wake());
  EXPECT_EQ(pop(kNewlyLong), &g_);
  EXPECT_EQ(g_.sliceLeft, policy_.firstSlice);

  preemptAfter(wake());
  EXPECT_EQ(pop(kNewlyLong), &other_);
}

TEST_F(LaneRules, OneThatRanLongTakesBothTurnsInOneIfOnlyHogsWait) {
  queueOther(kLong);
  g_.preemptions = 1;
  EXPECT_EQ(wake(), policy_.firstSlice + policy_.probation);
  EXPECT_EQ(p_.slice.guard, policy_.firstSlice) << "a woken G must still interrupt it";
  EXPECT_EQ(joinedPart(policy_, p_, policy_.firstSlice + 7), 7);
  preemptAfter(p_.slice.length);
  EXPECT_EQ(pop(kLong), &other_);
  EXPECT_EQ(pop(kLong), &g_);
}

TEST_F(LaneRules, AJoinedTurnLeadsToTheHogsUnlessTheRequestWasAnswered) {
  queueOther(kLong);
  g_.preemptions = 1;
  preemptAfter(wake(), 2);
  EXPECT_EQ(pop(kNewlyLong), &g_);
  EXPECT_EQ(g_.sliceLeft, policy_.probation);

  preemptAfter(wake(), 1);
  EXPECT_EQ(pop(kLong), &other_);
  EXPECT_EQ(pop(kLong), &g_);
}

TEST_F(LaneRules, OneThatUsesItsSocketStaysNewlyLongUntilATurnWithout) {
  g_.sliceLeft = policy_.probation;
  queueOther(kNewlyLong);
  beginSlice(sched_, p_, g_, kNewlyLong, nanotime());
  preemptAfter(policy_.timeSlice, 1);
  EXPECT_EQ(pop(kNewlyLong), &other_);
  EXPECT_EQ(pop(kNewlyLong), &g_);

  beginSlice(sched_, p_, g_, kNewlyLong, nanotime());
  EXPECT_EQ(p_.slice.length, policy_.probation);
  preemptAfter(p_.slice.length);
  EXPECT_EQ(pop(kLong), &g_);
}

TEST_F(LaneRules, AHogIsNotPromotedForAnsweringOnce) {
  g_.sliceLeft = policy_.timeSlice;
  beginSlice(sched_, p_, g_, kLong, nanotime());
  preemptAfter(policy_.timeSlice, 2);
  EXPECT_EQ(pop(kLong), &g_);
}

TEST_F(LaneRules, TurnsAreNotJoinedAheadOfOthers) {
  queueOther(kNewlyLong);
  g_.preemptions = 1;
  EXPECT_EQ(wake(), policy_.firstSlice);
}

TEST_F(LaneRules, AnInterruptedHogKeepsItsPlaceAndTheRestOfItsTurn) {
  queueOther(kLong);
  g_.sliceLeft = policy_.timeSlice;
  beginSlice(sched_, p_, g_, kLong, nanotime());
  preemptAfter(policy_.firstSlice);
  EXPECT_EQ(pop(kLong), &g_);
  EXPECT_LE(g_.sliceLeft, policy_.timeSlice - policy_.firstSlice);
  EXPECT_GT(g_.sliceLeft, policy_.timeSlice - 2 * policy_.firstSlice);
}

}  // namespace
}  // namespace gort::detail
