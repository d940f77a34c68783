// What the policy achieves in simulated time, which is the same on every machine.
#include <gtest/gtest.h>

#include "policy/simulator.h"

namespace gort::detail::sim {
namespace {

constexpr Nanos ms(double count) { return static_cast<Nanos>(count * kMilli); }
double ratio(Nanos top, Nanos bottom) {
  return static_cast<double>(top) / static_cast<double>(bottom);
}

class Simulated : public testing::TestWithParam<int> {
 protected:
  const int procs = GetParam();

  /// Requests that take this part of every P.
  Stream stream(double work, double load, Nanos from = 0) const {
    return {.work = ms(work), .perSecond = load * procs * 1000 / work, .from = from};
  }
};
INSTANTIATE_TEST_SUITE_P(Procs, Simulated, testing::Values(1, 2, 4),
                         testing::PrintToStringParamName());

TEST_P(Simulated, RequestsOfEverySizeTakeAboutTheirOwnTimeBesideOlderHogs) {
  for (const int hogs : {16, 256}) {
    for (const double work : {0.1, 0.21, 0.5, 1.0, 2.0, 3.3, 5.0, 13.0, 20.0, 45.0}) {
      const Nanos from = ms(hogs * 3 * work / procs + 100);
      const Outcome run = simulate(
          {.streams = {stream(work, 0.05, from), {.work = 3600 * kSecond, .clients = hogs}},
           .procs = procs,
           .length = from + ms(work * 10'000)});
      SCOPED_TRACE(testing::Message() << work << " ms beside " << hogs);
      EXPECT_LE(run.streams[0].percentile(50), ms(1.5 * work));
      EXPECT_LE(run.streams[0].percentile(99), ms(4 * work + 1));
      EXPECT_GE(ratio(run.streams[1].cpu, run.used - run.streams[0].cpu), 0.9);
    }
  }
}

TEST_P(Simulated, EachHogGetsWithinAFactorOfTwoOfAnEvenShare) {
  for (const int hogs : {16, 256}) {
    const Nanos even = ms(1000.0 * hogs / procs / 0.95);
    const Outcome run = simulate({.streams = {stream(5, 0.05), {.work = kSecond, .clients = hogs}},
                                  .procs = procs,
                                  .length = even * 3 / 2});
    ASSERT_GE(std::ssize(run.streams[1].latencies), hogs);
    EXPECT_GT(run.streams[1].percentile(0), even / 2);
    EXPECT_LT(run.streams[1].percentile(100), even * 2);
  }
}

TEST_P(Simulated, AMixHasShorterTailsThanOnThreadsExceptAtItsLargest) {
  for (const double largest : {130.0, 200.0, 320.0}) {
    Scenario scenario{
        .streams = {stream(0.05, 0.05), stream(1, 0.1), stream(10, 0.15), stream(largest, 0.3)},
        .procs = procs,
        .length = 400 * kSecond / procs};
    const Outcome levels = simulate(scenario);
    scenario.likeThreads = true;
    const Outcome threads = simulate(scenario);
    // Just past the start of the last level is the worst that the largest can be.
    const std::array most{0.5, 0.67, 1.0, largest <= 200 ? 1.5 : 2};
    for (std::size_t i = 0; i < most.size(); ++i) {
      EXPECT_LE(ratio(levels.streams[i].percentile(99), threads.streams[i].percentile(99)), most[i])
          << "size " << i << " in a mix up to " << largest << " ms";
    }
  }
}

// A job that waits in every level, the middle ones too, while shorter ones could fill every P.
TEST_P(Simulated, ALongJobEndsUnderAnyOverloadWithinItsBound) {
  constexpr int kClients = 64;
  for (const double flood : {0.05, 0.3, 1.0, 5.0, 60.0}) {
    for (const double work : {2 * flood, 30 * flood, 1000.0}) {
      const double levelsOfFlood = 2 * flood + 0.2;
      const Nanos bound = ms(55 * (work + kClients * levelsOfFlood / procs));
      const Outcome run = simulate(
          {.streams = {{.work = ms(flood), .clients = kClients},
                       {.work = ms(work), .clients = 1, .from = ms(100)}},
           .procs = procs,
           .length = std::min(bound, ms(12 * work + 4 * kClients * levelsOfFlood)) + ms(100)});
      EXPECT_FALSE(run.streams[1].latencies.empty()) << work << " ms beside " << flood;
    }
  }
}

TEST_P(Simulated, BehindAFloodOfEchoesARequestGetsItsFifthFromTheStart) {
  constexpr int kClients = 64;
  constexpr Nanos kEcho = 10 * kMicro;
  for (const double work : {0.3, 1.0, 5.0}) {
    const Outcome run =
        simulate({.streams = {stream(work, 0.01, ms(100)), {.work = kEcho, .clients = kClients}},
                  .procs = procs,
                  .length = ms(100 + 3000 * work / procs)});
    EXPECT_LE(run.streams[0].percentile(50), ms(6 * work + 2) + kClients * kEcho) << work << " ms";
  }
}

Scenario underQuota(double cpus) {
  return {.streams = {{.work = 20 * kMicro, .perSecond = 1000 * std::min(cpus, 1.0)},
                      {.work = kSecond, .clients = 4}},
          .procs = static_cast<int>(cpus) + 1,
          .length = 30 * kSecond,
          .quota = {ms(100 * cpus), ms(100)}};
}

TEST(SimulatedQuota, IsMostlyUsedAndNeverUsedUp) {
  for (const double cpus : {0.1, 0.5, 1.0, 1.5, 3.5}) {
    Scenario scenario = underQuota(cpus);
    const Outcome paced = simulate(scenario);
    SCOPED_TRACE(cpus);
    EXPECT_EQ(paced.throttles, 0);
    EXPECT_LT(paced.streams[0].percentile(99), 250 * kMicro);
    EXPECT_GT(ratio(paced.used, scenario.length), 0.85 * cpus);
    scenario.paces = false;
    EXPECT_GT(simulate(scenario).streams[0].percentile(99), 5 * kMilli);
  }
}

TEST(SimulatedQuota, MakesRoomForOtherProcessesOfTheCgroup) {
  Scenario scenario = underQuota(1.5);
  scenario.neighbours = 0.45;
  const Outcome run = simulate(scenario);
  EXPECT_LT(run.throttles, 100) << "of 300 periods";
  EXPECT_GT(ratio(run.used, scenario.length), 0.8);
}

TEST(SimulatedQuota, LeavesSomeToRequestsOfAFewMilliseconds) {
  Scenario scenario = underQuota(0.5);
  scenario.streams.push_back({.work = 2 * kMilli, .perSecond = 12});
  EXPECT_LT(simulate(scenario).streams[2].percentile(99), 9 * kMilli);
}

}  // namespace
}  // namespace gort::detail::sim
