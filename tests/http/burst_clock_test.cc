#include "burst_clock.h"

#include <gtest/gtest.h>

#include <ctime>
#include <string>

namespace gort::http::detail {
namespace {

std::string byLibc(std::time_t time) {
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%a, %d %b %Y %T GMT", ::gmtime_r(&time, &parts))};
}

TEST(Date, AgreesWithLibc) {
  for (std::time_t time = 0; time < 5'000'000'000; time += 86'400 * 3 + 3'607) {
    ASSERT_EQ(formatDate(std::chrono::sys_seconds(std::chrono::seconds(time))).data(),
              byLibc(time));
  }
}

TEST(Date, FollowsTheWallClock) {
  const auto now = [] {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  };
  const auto shownBy = [](BurstClock& clock) {
    clock.refresh();
    std::tm parts{};
    ::strptime(std::string(clock.date()).c_str(), "%a, %d %b %Y %T GMT", &parts);
    return ::timegm(&parts);
  };
  const std::time_t before = now();
  BurstClock old;
  const std::time_t first = shownBy(old);
  EXPECT_GE(first, before - 1);
  while (shownBy(old) == first) ASSERT_LT(now(), before + 30);
  BurstClock young;
  const std::time_t second = shownBy(young);
  EXPECT_GT(second, first);
  EXPECT_LE(second, now());
}

}  // namespace
}  // namespace gort::http::detail
