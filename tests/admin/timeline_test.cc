#include "live/timeline.h"

#include <gtest/gtest.h>

namespace gort::admin::live {
namespace {

using namespace std::chrono_literals;
using enum TraceEvent::Kind;

constexpr Clock::time_point kStart(1h);

struct TimelineTest : testing::Test {
  void add(Clock::duration at, TraceEvent::Kind kind, std::uint64_t goroutine, Label label = {}) {
    const TraceEvent event{
        .time = kStart + at,
        .goroutine = goroutine,
        .proc = static_cast<std::int16_t>(kind == kWake ? -1 : 0),
        .label = label,
        .kind = kind,
        .cause = kind == kWake ? TraceEvent::Cause::kNetpoll : TraceEvent::Cause::kNone};
    timeline.add({&event, 1});
  }

  void addTurn(Clock::duration at, TraceEvent::Kind kind, std::uint64_t goroutine, unsigned level) {
    const TraceEvent event{
        .time = kStart + at, .goroutine = goroutine, .other = level, .proc = 0, .kind = kind};
    timeline.add({&event, 1});
  }

  /// One echo of 8 µs in every 10 µs.
  void flood(Clock::duration from, Clock::duration to) {
    for (auto at = from; at < to; at += 10us) {
      add(at, kWake, 1, echo);
      add(at + 1us, kRun, 1, echo);
      add(at + 9us, kPark, 1, echo);
    }
  }

  const Label echo{"/echo"};
  const Label cpu{"/cpu"};
  Timeline timeline{Snapshot(), kStart};
};

TEST_F(TimelineTest, ARunKnowsWhatReadiedItAndWhatEndedIt) {
  add(1ms, kWake, 7);
  add(4ms, kRun, 7);
  add(5ms, kLabel, 7, cpu);
  add(9ms, kHold, 7, cpu);
  add(20ms, kRun, 7, cpu);
  add(21ms, kExit, 7, cpu);

  const TimelineSlice slice = timeline.cut(kStart + 30ms);
  ASSERT_EQ(slice.runs.size(), 2U);
  const auto& first = slice.runs[0];
  EXPECT_EQ(first.label, cpu);
  EXPECT_EQ(first.start - first.readied.value().time, 3ms);
  EXPECT_EQ(first.end - first.start, 5ms);
  EXPECT_EQ(first.ended.value().kind, kHold);
  EXPECT_EQ(slice.runs[1].start - slice.runs[1].readied.value().time, 11ms);
  EXPECT_EQ(slice.marks.size(), 1U);
}

TEST_F(TimelineTest, WhatRanBeforeTheFirstEventIsShownUntilItEnds) {
  timeline = Timeline({.procs = {{.state = "running", .goroutine = 7, .label = cpu}}}, kStart);
  for (const auto now : {100ms, 200ms}) {
    const TimelineSlice slice = timeline.cut(kStart + now);
    ASSERT_EQ(slice.runs.size(), 1U);
    EXPECT_EQ(slice.runs[0].label, cpu);
    EXPECT_EQ(slice.runs[0].end - slice.runs[0].start, now);
    EXPECT_FALSE(slice.runs[0].ended);
  }
  add(250ms, kSwitch, 7, cpu);
  EXPECT_EQ(timeline.cut(kStart + 300ms).runs.at(0).end, kStart + 250ms);
  EXPECT_TRUE(timeline.cut(kStart + 400ms).runs.empty());
}

TEST_F(TimelineTest, ARunGoesOnThroughItsTurnsAndKnowsItsFirstAndLatestLevel) {
  addTurn(0ms, kRun, 7, 2);
  addTurn(1ms, kLevel, 7, 3);
  addTurn(2ms, kLevel, 8, 9);
  const TimelineSlice early = timeline.cut(kStart + 3ms);
  ASSERT_EQ(early.runs.size(), 1U);
  EXPECT_FALSE(early.runs[0].ended);
  EXPECT_EQ(early.runs[0].level, 3) << "another goroutine's turn is not this one's";

  addTurn(4ms, kLevel, 7, 5);
  add(6ms, kSwitch, 7);
  addTurn(7ms, kRun, 7, 6);
  const TimelineSlice slice = timeline.cut(kStart + 8ms);
  ASSERT_EQ(slice.runs.size(), 2U);
  EXPECT_EQ(slice.runs[0].end - slice.runs[0].start, 6ms);
  EXPECT_EQ(slice.runs[0].ended.value().kind, kSwitch);
  EXPECT_EQ(slice.runs[0].firstLevel, 2);
  EXPECT_EQ(slice.runs[0].level, 5);
  EXPECT_EQ(slice.runs[1].firstLevel, 6);
  EXPECT_EQ(slice.runs[1].level, 6);
}

TEST_F(TimelineTest, WhatRanBeforeTheFirstEventHasTheLevelOfItsP) {
  timeline = Timeline({.procs = {{.state = "running", .goroutine = 7, .level = 11}}}, kStart);
  const auto run = timeline.cut(kStart + 1ms).runs.at(0);
  EXPECT_EQ(run.firstLevel, 11);
  EXPECT_EQ(run.level, 11);
}

TEST_F(TimelineTest, ARunKeepsItsLongestBlockEvenIfThatGoesOn) {
  add(0ms, kRun, 7);
  add(1ms, kBlock, 7);
  add(6ms, kUnblock, 7);
  add(7ms, kBlock, 7);
  EXPECT_EQ(timeline.cut(kStart + 8ms).runs.at(0).blocked, 5ms);
  const auto later = timeline.cut(kStart + 50ms).runs.at(0);
  EXPECT_EQ(later.blockedAt, kStart + 7ms);
  EXPECT_EQ(later.blocked, 43ms);
}

TEST_F(TimelineTest, AFloodIsBoundedAndFullyAccountedFor) {
  flood(0ms, 50ms);
  add(50ms, kRun, 2, cpu);
  add(60ms, kSwitch, 2, cpu);
  flood(60ms, 100ms);

  const TimelineSlice slice = timeline.cut(kStart + 100ms);
  EXPECT_LE(slice.runs.size() + slice.marks.size() + slice.bundles.size(), Timeline::kDetail + 100);
  EXPECT_EQ(slice.runs.back().label, cpu) << "a long run is never merged";
  EXPECT_EQ(slice.marks.size() + slice.marksLeftOut, 9000U);
  std::size_t runs = slice.runs.size();
  Clock::duration busy{};
  for (const auto& run : slice.runs) busy += run.end - run.start;
  for (const Bundle& bundle : slice.bundles) {
    EXPECT_EQ(bundle.label, echo);
    EXPECT_TRUE(bundle.end <= kStart + 50ms || bundle.start >= kStart + 60ms);
    runs += bundle.runs;
    busy += bundle.busy;
  }
  EXPECT_EQ(runs, 9001U);
  EXPECT_EQ(busy, 9000 * 8us + 10ms);

  flood(100ms, 101ms);
  EXPECT_EQ(timeline.cut(kStart + 200ms).runs.size(), 100U) << "each slice has its own detail";
}

TEST_F(TimelineTest, AFloodLeavesRoomForRareEventsUpToALimit) {
  flood(0ms, 10ms);
  for (auto at = 10'000us; at < 20ms; at += 10us) {
    add(at, kRun, 2, cpu);
    add(at + 5us, kHold, 2, cpu);
  }
  const TimelineSlice slice = timeline.cut(kStart + 20ms);
  std::size_t holds = 0;
  for (const auto& run : slice.runs) holds += run.ended.value().kind == kHold;
  EXPECT_EQ(holds, Timeline::kDetailForRare);
  for (const Bundle& bundle : slice.bundles) holds += bundle.preemptions;
  EXPECT_EQ(holds, 1000U);
}

TEST_F(TimelineTest, NothingIsPairedAcrossLostEvents) {
  add(0ms, kWake, 8);
  add(1ms, kRun, 7);
  timeline.forget();
  add(50ms, kPark, 7);
  add(51ms, kRun, 8);

  const TimelineSlice slice = timeline.cut(kStart + 60ms);
  ASSERT_EQ(slice.runs.size(), 1U);
  EXPECT_EQ(slice.runs[0].goroutine, 8U);
  EXPECT_FALSE(slice.runs[0].readied);
}

}  // namespace
}  // namespace gort::admin::live
