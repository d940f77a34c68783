#include "options.h"

#include <gtest/gtest.h>

#include <sstream>
#include <stdexcept>

namespace gort::load {
namespace {

using namespace std::chrono_literals;

Options parse(std::vector<const char*> flags) {
  flags.insert(flags.begin(), "gort-load");
  flags.push_back("localhost:1/echo");
  std::ostringstream out;
  return parseOptions(flags, out).value();
}

std::string complaintAbout(const std::vector<const char*>& flags) {
  try {
    parse(flags);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Options, ReadsDurationsAndSizes) {
  EXPECT_EQ(parse({"-d", "250ms"}).pace.duration, 250ms);
  EXPECT_EQ(parse({"-d", "1.5s"}).pace.duration, 1500ms);
  EXPECT_EQ(parse({"-d", "2m"}).pace.duration, 2min);
  EXPECT_EQ(parse({"-d", "3"}).pace.duration, 3s);
  EXPECT_EQ(parse({"--spin", "50us"}).spin, 50us);
  EXPECT_EQ(parse({"--body-size", "64k"}).request.body.value().size(), 65536U);
  EXPECT_EQ(parse({"--body-size", "1MiB"}).request.body.value().size(), 1048576U);
}

TEST(Options, AHeaderTakesOneWordAndLeavesTheUrl) {
  const Options options = parse({"-H", "A: 1, 2", "-H", "B: [3]"});
  EXPECT_EQ(options.request.headers, (std::vector<std::string>{"A: 1, 2", "B: [3]"}));
  EXPECT_EQ(options.request.url.path, "/echo");
}

TEST(Options, ListsMayHaveSpacesAfterTheirCommasQuotedOrNot) {
  for (const Options& options : {
           parse({"--weights", "9,0.5", "--base-times", "50us,2", "localhost:1/a"}),
           parse({"--weights", "9, 0.5", "--base-times", "50 us, 2s", "localhost:1/a"}),
           parse({"--weights=9,", "0.5", "--base-times", "50us,", "2s", "localhost:1/a"}),
       }) {
    EXPECT_EQ(options.weights, (std::vector<double>{9, 0.5}));
    EXPECT_EQ(options.baseTimes, (std::vector<Duration>{50us, 2s}));
    ASSERT_EQ(options.urls.size(), 2U);
    EXPECT_EQ(options.urls[0].path + options.urls[1].path, "/a/echo");
  }
  EXPECT_EQ(parse({"--weights", "1", "-b", "a,"}).request.body, "a,");
}

TEST(Options, UpTo64UrlsOfOneServerWeighTheSame) {
  EXPECT_EQ(parse({"http://LOCALHOST:01/a"}).weights, (std::vector<double>{1, 1}));
  for (const char* other : {"localhost:2/echo", "127.0.0.1:1/echo"}) {
    EXPECT_TRUE(complaintAbout({other}).starts_with("all URLs must have the same host and port"));
  }
  EXPECT_EQ(complaintAbout(std::vector<const char*>(63, "localhost:1")), "accepted");
  EXPECT_EQ(complaintAbout(std::vector<const char*>(64, "localhost:1")), "at most 64 URLs, not 65");
}

TEST(Options, TheDefaultRateGivesWayToMaxRate) {
  EXPECT_EQ(parse({"--max-slowdown", "2", "--max-rate", "10"}).pace.rate, 10);
}

TEST(Options, ABadFlagIsNamedInOneLine) {
  const std::vector<std::vector<const char*>> cases = {
      {"--rate", "0"},
      {"--rate", "nan"},
      {"--rate", "fast"},
      {"--rate", "1000000", "-d", "1h"},
      {"--duration", "0"},
      {"--duration", "-1s"},
      {"--duration", "5 years"},
      {"--timeout", "25h"},
      {"--connections", "0"},
      {"--connections", "5", "--max-connections", "4"},
      {"--arrivals", "bursts"},
      {"--body-size", "2g"},
      {"--body-size", "1", "--body", "x"},
      {"--body-file", "/"},
      {"--body-file", "no/such/file"},
      {"--colour"},
      {"--ramp-to", "0"},
      {"--ramp-to", "9", "--max-slowdown", "2"},
      {"--interval", "0"},
      {"--interval", "1ms"},
      {"--max-errors", "0.01"},
      {"--max-errors", "101%"},
      {"--max-p99", "fast"},
      {"--key", "a"},
      {"--weights", "1,2"},
      {"--weights", "0"},
      {"--weights", "-1"},
      {"--weights", "nan"},
      {"--weights", "inf"},
      {"--weights", ""},
      {"--weights", "1,,2", "localhost:1/a"},
      {"--weights", "1 2", "localhost:1/a"},
      {"--base-times", "1ms", "localhost:1/a"},
      {"--base-times", "0"},
      {"--base-times", "-1ms"},
      {"--base-times", "nan"},
      {"--base-times", "5 years"},
      {"--max-slowdown", "0.5"},
      {"--max-slowdown", "nan"},
      {"--max-rate", "10"},
      {"--max-rate", "10", "--rate", "11", "--max-slowdown", "2"},
  };
  for (const auto& flags : cases) {
    const std::string complaint = complaintAbout(flags);
    EXPECT_NE(complaint.find(flags[0]), std::string::npos) << flags[0] << ": " << complaint;
    EXPECT_EQ(complaint.find('\n'), std::string::npos) << complaint;
  }
}

}  // namespace
}  // namespace gort::load
