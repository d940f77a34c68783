#include "log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

namespace gort::app {
namespace {

using testing::MatchesRegex;

class LogTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(::pipe(pipe_.data()), 0); }
  void TearDown() override {
    for (const int end : pipe_) ::close(end);
  }

  int sink() const { return pipe_[1]; }
  void closeSink() { ::close(std::exchange(pipe_[1], -1)); }

  std::string readSome() const {
    std::array<char, 65536> bytes;
    const ssize_t size = ::read(pipe_[0], bytes.data(), bytes.size());
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

 private:
  std::array<int, 2> pipe_{};
};

TEST_F(LogTest, WritesTextFromItsLevelUp) {
  {
    Log log(sink(), LogLevel::kWarn, LogFormat::kText);
    log.write(LogLevel::kInfo, "hidden");
    log.write(LogLevel::kError, "{} %v");
  }
  EXPECT_THAT(readSome(), MatchesRegex("[-0-9]{10}T[:.0-9]{12}Z error \\{\\} %v\n"));
}

TEST_F(LogTest, QuotesAnyBytesInJson) {
  Log(sink(), LogLevel::kInfo, LogFormat::kJson).write(LogLevel::kInfo, "a\"b\\\xFF");
  EXPECT_THAT(readSome(), testing::EndsWith("Z\",\"level\":\"info\",\"msg\":\"a\\\"b\\\\�\"}\n"));
}

TEST_F(LogTest, DropsAndCountsLinesRatherThanWaitForItsReader) {
  constexpr int kLines = 4000;
  std::string text;
  std::jthread reader;
  int written = 0;
  {
    Log log(sink(), LogLevel::kInfo, LogFormat::kText);
    for (; written < kLines; ++written) log.write(LogLevel::kInfo, std::string(1000, '#'));
    reader = std::jthread([&] {
      for (std::string more; !(more = readSome()).empty();) text += more;
    });
    while (!log.flush()) {
    }
    log.write(LogLevel::kInfo, "the reader is back");
    ++written;
  }
  closeSink();
  reader.join();

  int accounted = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t at = line.find("dropped ");
    accounted += at == std::string::npos ? 1 : std::stoi(line.substr(at + 8));
  }
  EXPECT_EQ(accounted, written);
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), kLines);
}

}  // namespace
}  // namespace gort::app
