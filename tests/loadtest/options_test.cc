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
  };
  for (const auto& flags : cases) {
    const std::string complaint = complaintAbout(flags);
    EXPECT_NE(complaint.find(flags[0]), std::string::npos) << flags[0] << ": " << complaint;
    EXPECT_EQ(complaint.find('\n'), std::string::npos) << complaint;
  }
}

}  // namespace
}  // namespace gort::load
