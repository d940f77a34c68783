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

#include "access_log.h"

namespace gort::app {
namespace {

using admin::AccessLog;
using testing::MatchesRegex;

class LogTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(::pipe(pipe_.data()), 0); }
  void TearDown() override {
    for (const int end : pipe_) ::close(end);
  }

  int sink() const { return pipe_[1]; }
  std::string sinkPath() const { return "/dev/fd/" + std::to_string(sink()); }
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
  EXPECT_THAT(readSome(),
              testing::EndsWith("Z\",\"level\":\"info\",\"msg\":\"a\\\"b\\\\\\ufffd\"}\n"));
}

http::Access accessWith(std::span<const http::Header> headers) {
  return {.peer = net::listen("127.0.0.1:0")->address(),
          .method = "GET",
          .target = "/a?b=\"c\"",
          .version = "HTTP/1.1",
          .headers = headers,
          .status = 200,
          .bytesReceived = 3,
          .bytesSent = 5,
          .time = std::chrono::microseconds(1500),
          .id = "00000000000000a1"};
}

TEST_F(LogTest, AnAccessLineKeepsAClientsTextAsText) {
  using namespace std::chrono;
  const http::Header headers[] = {{"USER-agent", "\n\x1b\\é\xC2\x9B\xFF"}};
  const auto now = sys_days(2026y / 3 / 4) + 5h + 6min + 7008ms;
  AccessLog(sinkPath(), LogFormat::kText).write(accessWith(headers), now);
  EXPECT_EQ(readSome(),
            R"(127.0.0.1 - - [04/Mar/2026:05:06:07 +0000] "GET /a?b=\x22c\x22 HTTP/1.1" 200 5 "-" )"
            R"("\x0A\x1B\x5C\xC3\xA9\xC2\x9B\xFF" 0.001500 id=00000000000000a1)"
            "\n");
  AccessLog(sinkPath(), LogFormat::kJson).write(accessWith(headers), now);
  EXPECT_EQ(
      readSome(),
      R"({"time":"2026-03-04T05:06:07.008Z","client":"127.0.0.1","method":"GET",)"
      R"("target":"/a?b=\"c\"","route":"","version":"HTTP/1.1","referer":"",)"
      R"("user_agent":"\n\u001b\\\u00e9\u009b\ufffd","status":200,"bytes_in":3,"bytes_out":5,)"
      R"("duration_ms":1.500,"cut":false,"id":"00000000000000a1"})"
      "\n");
}

TEST_F(LogTest, AnAccessLineCutsLongFields) {
  const std::string longest(8192, 'a');
  const std::string longer = longest + 'b';
  const http::Header headers[] = {{"Referer", longest}, {"User-Agent", longer}};
  for (const LogFormat format : {LogFormat::kText, LogFormat::kJson}) {
    AccessLog(sinkPath(), format).write(accessWith(headers));
    const std::string line = readSome();
    EXPECT_TRUE(line.find(longest + '"') < line.find(longest + "...\""));
    EXPECT_NE(line.find("...\""), std::string::npos);
  }
}

TEST(AccessLog, CountsLinesThatTheDiskRefuses) {
  AccessLog log("/dev/full", LogFormat::kText);
  for (int i = 0; i < 3; ++i) log.write({});
  while (!log.flush()) {
  }
  EXPECT_EQ(log.dropped(), 3U);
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
