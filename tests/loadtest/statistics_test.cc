// The schedule, the percentiles, and what the report and a sweep make of them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "histogram.h"
#include "mix.h"
#include "report.h"
#include "results.h"
#include "schedule.h"
#include "search.h"
#include "verdict.h"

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

std::vector<std::size_t> picksOf(const std::vector<double>& weights, std::uint64_t seed) {
  Mix mix(weights, seed);
  std::vector<std::size_t> picks(20'000);
  for (std::size_t& pick : picks) pick = mix.pick();
  return picks;
}

TEST(Mix, FollowsTheWeightsAtAnyScaleAndTheSeed) {
  const auto picks = picksOf({7, 1, 2}, 5);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(picks, 0)), 14'000, 300);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(picks, 1)), 2000, 200);
  EXPECT_EQ(picks, picksOf({7 * 0x1p1021, 0x1p1021, 0x1p1022}, 5));
  EXPECT_NE(picks, picksOf({7, 1, 2}, 6));
}

TEST(Mix, IsIndependentOfTheGaps) {
  const auto times = timesOf({.duration = 30s, .arrivals = Arrivals::kPoisson, .seed = 5});
  const auto picks = picksOf({1, 1}, 5);
  std::array<Duration, 2> after{};
  for (std::size_t i = 0; i < picks.size(); ++i) after.at(picks[i]) += times[i + 1] - times[i];
  EXPECT_NEAR(toSeconds(after[0]) / toSeconds(after[1]), 1, 0.1);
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

TEST(Results, EachRequestIsSlowedRelativeToItsOwnUrl) {
  Results results;
  results.urls.resize(2);
  results.urls[0].base = 1ms;
  results.urls[1].base = 1s;
  results.countAnswer(0, 50ms, 50ms);
  results.countAnswer(1, 2s, 2s);
  EXPECT_NEAR(results.slowdown(0.5).value(), 2, 0.002);
  EXPECT_NEAR(results.slowdown(1).value(), 50, 1e-9);

  results.countUnsent(1, 1ms);
  EXPECT_NEAR(results.slowdown(0.5).value(), 50, 1e-9);
  EXPECT_NEAR(results.urls[1].slowdown(0).value(), 2, 1e-9);

  results.urls[0].base.reset();
  EXPECT_EQ(results.slowdown(1), std::nullopt);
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

/// How some requests to one URL ended. Every base time is 1 ms.
struct Fates {
  int quick = 0, slow = 0, failed = 0, ignored = 0, unsent = 0;
};

Results resultsOf(const std::vector<Fates>& urls, Duration late = 0s) {
  Results results;
  results.lateness.record(late);
  for (const Fates& fates : urls) {
    const std::size_t url = results.urls.size();
    results.urls.emplace_back().base = 1ms;
    for (int i = fates.quick + fates.slow + fates.failed + fates.ignored; i > 0; --i)
      results.countSent(url);
    for (int i = 0; i < fates.quick; ++i) results.countAnswer(url, 1ms + late, 1ms);
    for (int i = 0; i < fates.slow; ++i) results.countAnswer(url, 1s + late, 1s);
    for (int i = 0; i < fates.failed; ++i) results.countError(url, "status 503");
    for (int i = 0; i < fates.ignored; ++i) results.countUnanswered(url, 1ms, 1ms);
    for (int i = 0; i < fates.unsent; ++i) results.countUnsent(url, 1ms);
  }
  return results;
}

Verdict verdictOn(const std::vector<Fates>& urls, Duration late = 0s) {
  return judgeStep(resultsOf(urls, late), 10).verdict;
}

TEST(Verdict, EveryKindOfMissSharesOnePercent) {
  EXPECT_EQ(verdictOn({{.quick = 297, .slow = 1, .failed = 1, .ignored = 1}}), Verdict::kHeld);
  EXPECT_EQ(verdictOn({{.quick = 296, .slow = 2, .failed = 2}}), Verdict::kSlowdown);
  EXPECT_EQ(verdictOn({{.quick = 296, .failed = 4}}), Verdict::kErrors);
  EXPECT_EQ(verdictOn({{.quick = 296, .failed = 1, .ignored = 3}}), Verdict::kUnanswered);
  EXPECT_EQ(verdictOn({{.quick = 98, .slow = 1}}), Verdict::kSlowdown);
}

TEST(Verdict, ARareUrlCannotHideBehindACommonOne) {
  const Step step = judgeStep(resultsOf({{.quick = 1000}, {.slow = 1}, {}}), 10);
  EXPECT_EQ(step.verdict, Verdict::kSlowdown);
  EXPECT_EQ(step.url, 1U);
  EXPECT_NEAR(step.worstSlowdown.value(), 1000, 1e-9);
  EXPECT_EQ(verdictOn({{.quick = 1000}, {}}), Verdict::kUnsampled);
}

TEST(Verdict, TellsOurFaultsFromTheServers) {
  EXPECT_EQ(verdictOn({{.quick = 100}}, 2ms), Verdict::kGenerator);
  EXPECT_EQ(verdictOn({{.quick = 100}}, 50ms), Verdict::kGenerator);
  EXPECT_EQ(verdictOn({{.slow = 100}}, 50ms), Verdict::kSlowdown);
  EXPECT_EQ(judgeStep(resultsOf({{.quick = 100}}, 900us), 1.5).verdict, Verdict::kGenerator);

  Results capped = resultsOf({{.quick = 50, .unsent = 50}});
  capped.heldBack = 50;
  EXPECT_EQ(judgeStep(capped, 10).verdict, Verdict::kGenerator);
  Results outOfPorts = resultsOf({{.quick = 50, .failed = 50}});
  outOfPorts.ownErrors = 50;
  EXPECT_EQ(judgeStep(outOfPorts, 10).verdict, Verdict::kGenerator);
}

TEST(Verdict, ForgivesLatenessThatIsSmallBesideTheTargetAndTheStep) {
  Results results = resultsOf({{.quick = 100}}, 2ms);
  results.elapsed = 1s;
  EXPECT_EQ(judgeStep(results, 25).verdict, Verdict::kHeld);
  EXPECT_EQ(judgeStep(results, 15).verdict, Verdict::kGenerator);
  results.elapsed = 100ms;
  EXPECT_EQ(judgeStep(results, 25).verdict, Verdict::kGenerator);
}

struct Searched {
  std::vector<double> rates;
  double best = 0;
  Limit limit{};
};

Searched search(const RateRange& range, const std::function<Verdict(double)>& verdictAt) {
  Searched searched;
  std::vector<Step> steps;
  auto move = nextMove(range, steps);
  for (; std::holds_alternative<double>(move); move = nextMove(range, steps)) {
    const double rate = searched.rates.emplace_back(std::get<double>(move));
    steps.push_back({rate, verdictAt(rate)});
  }
  if (const Step* best = highestHeld(steps)) searched.best = best->rate;
  searched.limit = std::get<Limit>(move);
  return searched;
}

auto holdsUpTo(double capacity, Verdict beyond = Verdict::kSlowdown) {
  return [=](double rate) { return rate <= capacity ? Verdict::kHeld : beyond; };
}

TEST(Search, DoublesOrHalvesAndThenBisects) {
  EXPECT_EQ(search({1, 100, 1e6}, holdsUpTo(300)).rates,
            (std::vector<double>{100, 200, 400, 283, 336, 308, 295}));
  EXPECT_EQ(search({1, 100, 1e6}, holdsUpTo(30)).rates,
            (std::vector<double>{100, 50, 25, 35.4, 29.7, 32.4, 31}));
}

TEST(Search, EndsWithinFivePercentOfAnyCapacity) {
  for (int i = 0; i < 160; ++i) {
    const double capacity = 0.2 * std::pow(1.1, i);
    const Searched searched = search({0.1, 1000, 1e6}, holdsUpTo(capacity));
    ASSERT_EQ(searched.limit, Limit::kServer) << capacity;
    ASSERT_GE(searched.best * 1.05, capacity);
  }
}

TEST(Search, SaysWhenTheLimitIsNotTheServer) {
  const Searched capped = search({1, 100, 250}, holdsUpTo(1e9));
  EXPECT_EQ(capped.rates, (std::vector<double>{100, 200, 250}));
  EXPECT_EQ(capped.limit, Limit::kMaxRate);
  EXPECT_EQ(search({1, 100, 1e6}, holdsUpTo(300, Verdict::kGenerator)).limit, Limit::kGenerator);
  const Searched far = search({0.001, 0.001, 1e6}, holdsUpTo(1e9));
  EXPECT_EQ(far.rates.size(), kMaxSteps);
  EXPECT_EQ(far.limit, Limit::kSteps);
}

TEST(Search, BlamesTheStepNearestTheLimit) {
  const auto verdictAt = [](double rate) {
    return rate > 350 ? Verdict::kGenerator : holdsUpTo(300)(rate);
  };
  EXPECT_EQ(search({1, 100, 1e6}, verdictAt).limit, Limit::kServer);
}

TEST(Search, ARateTooLowToReachEveryUrlNeitherHoldsNorFails) {
  const auto sampledFrom50 = [](double capacity) {
    return [=](double rate) { return rate < 50 ? Verdict::kUnsampled : holdsUpTo(capacity)(rate); };
  };
  EXPECT_EQ(search({1, 25, 1e6}, sampledFrom50(300)).best, 295);
  const Searched none = search({1, 100, 1e6}, sampledFrom50(0));
  EXPECT_EQ(none.rates, (std::vector<double>{100, 50, 25}));
  EXPECT_EQ(none.best, 0);
  EXPECT_EQ(search({1, 10, 40}, sampledFrom50(300)).limit, Limit::kUnsampled);
}

}  // namespace
}  // namespace gort::load
