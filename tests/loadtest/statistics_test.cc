// The schedule, the percentiles, and what the report makes of them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "histogram.h"
#include "report.h"
#include "results.h"
#include "schedule.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

std::vector<Duration> timesOf(const Pace& pace) {
  std::vector<Duration> times;
  for (Schedule schedule(pace); !schedule.done(); schedule.advance()) {
    times.push_back(schedule.due());
  }
  return times;
}

TEST(Schedule, AFixedRateIsEvenAndDoesNotDrift) {
  EXPECT_EQ(timesOf({.rate = 4, .duration = 1s}), (std::vector<Duration>{0s, 250ms, 500ms, 750ms}));
  const std::vector<Duration> times = timesOf({.rate = 3000, .duration = 100s});
  ASSERT_EQ(times.size(), 300'000U);
  EXPECT_EQ(times[297'000], 99s);
}

TEST(Schedule, PoissonGapsAreExponential) {
  const auto times = timesOf({.rate = 1000, .duration = 100s, .arrivals = Arrivals::kPoisson});
  const auto count = static_cast<double>(times.size());
  EXPECT_NEAR(count, 100'000, 1500);
  for (const int means : {1, 3}) {
    double longer = 0;
    for (std::size_t i = 1; i < times.size(); ++i) {
      if (times[i] - times[i - 1] > means * 1ms) ++longer;
    }
    EXPECT_NEAR(longer / count, std::exp(-means), 0.005);
  }
}

TEST(Schedule, TheSeedDecidesThePoissonGaps) {
  const auto with = [](std::uint64_t seed) {
    return timesOf({.duration = 1s, .arrivals = Arrivals::kPoisson, .seed = seed});
  };
  EXPECT_EQ(with(5), with(5));
  EXPECT_NE(with(5), with(6));
}

TEST(Histogram, UsesTheNearestRank) {
  Histogram histogram;
  EXPECT_EQ(histogram.percentile(0.5), 0ns);
  for (int i = 1; i <= 100; ++i) histogram.record(Duration(i));
  EXPECT_EQ(histogram.percentile(0.07), 7ns);
  EXPECT_EQ(histogram.percentile(0.99), 99ns);
  EXPECT_EQ(histogram.percentile(0.999), 100ns);
}

TEST(Histogram, IsNeverLowAndAtMostATenthOfAPercentHigh) {
  std::mt19937_64 random(1);
  std::vector<Duration> values(1000);
  Histogram histogram;
  for (Duration& value : values) {
    const std::uint64_t bits = random();
    value = Duration(bits >> (1 + bits % 62));
    histogram.record(value);
  }
  std::ranges::sort(values);
  for (std::size_t rank = 1; rank <= values.size(); ++rank) {
    const Duration found = histogram.percentile(static_cast<double>(rank) / 1000);
    ASSERT_GE(found, values[rank - 1]);
    ASSERT_LE(found - values[rank - 1], values[rank - 1] / 1000);
  }
  EXPECT_EQ(histogram.percentile(1), values.back());
}

TEST(Results, TheUnansweredRankBehindEveryAnswer) {
  Results results;
  results.urls.resize(1);
  results.countAnswer(0, 2s, 2s);
  results.countUnanswered(0, 5s, 5s);
  for (int i = 0; i < 8; ++i) results.countUnanswered(0, 1ms, 1ms);
  EXPECT_GE(results.latency.percentile(0), 2s);
  EXPECT_LT(results.latency.percentile(0.9), 3s);
  EXPECT_EQ(results.latency.max(), 5s);
}

TEST(Report, WarnsOnceMoreThanOneSendInAHundredIsLate) {
  Results results;
  for (int i = 0; i < 99; ++i) results.lateness.record(5us);
  results.lateness.record(20ms);
  EXPECT_TRUE(warningsFor(results).empty());
  results.lateness.record(20ms);
  ASSERT_EQ(warningsFor(results).size(), 1U);
  EXPECT_TRUE(warningsFor(results)[0].starts_with("could not keep the rate"));
}

TEST(Report, WritesDurationsInThreeDigits) {
  EXPECT_EQ(formatDuration(420ns), "0.42 us");
  EXPECT_EQ(formatDuration(85'240ns), "85.2 us");
  EXPECT_EQ(formatDuration(999'600ns), "1.00 ms");
  EXPECT_EQ(formatDuration(325ms), "325 ms");
  EXPECT_EQ(formatDuration(1h), "3600 s");
}

}  // namespace
}  // namespace gort::load
