#include "disk_budget.h"

#include <gmock/gmock.h>
#include <gort/http.h>

#include <filesystem>

namespace gort::handlers {
namespace {

TEST(DiskShare, IsRefusedWhileOthersHoldTheBudgetAndGivenBack) {
  const std::string folder = testing::TempDir();
  const std::uint64_t third = std::filesystem::space(folder).available / 3;
  std::atomic<std::uint64_t> taken = 0;
  const auto statusFor = [&](std::uint64_t bytes) {
    try {
      const DiskShare share(taken, folder, bytes);
      return 200;
    } catch (const http::Error& error) {
      return error.status();
    }
  };
  {
    const DiskShare first(taken, folder, third);
    EXPECT_EQ(statusFor(third), 503);
    EXPECT_EQ(statusFor(3 * third), 507);
  }
  EXPECT_EQ(statusFor(third), 200);
  EXPECT_EQ(taken, 0U);
}

}  // namespace
}  // namespace gort::handlers
