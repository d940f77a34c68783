// ServerOptions::maxBodyMemory.
#include <gmock/gmock.h>
#include <gort/internal/memory_budget.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "block_pool.h"
#include "http/harness.h"

namespace gort::http::test {
namespace {

using detail::MemoryBudget;
using detail::Reservation;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

int statusOfRaising(Reservation& memory, std::size_t bytes) try {
  memory.raiseTo(bytes);
  return 0;
} catch (const Error& error) {
  return error.status();
}

TEST(MemoryBudget, CountsToTheByteBeyondWhatIsFree) {
  MemoryBudget budget(1000);
  Reservation first(budget);
  {
    Reservation second(budget);
    first.raiseTo(Reservation::kFree + 600);
    EXPECT_EQ(statusOfRaising(second, Reservation::kFree + 1001), 413);
    EXPECT_EQ(statusOfRaising(second, Reservation::kFree + 401), 503);
    EXPECT_EQ(budget.used(), 600U);
    EXPECT_EQ(statusOfRaising(second, Reservation::kFree + 400), 0);
    Reservation third(budget);
    EXPECT_EQ(statusOfRaising(third, Reservation::kFree), 0);
    EXPECT_EQ(budget.used(), 1000U);
  }
  EXPECT_EQ(budget.used(), 600U);
  first.lowerTo(1);
  EXPECT_EQ(budget.used(), 0U);
}

TEST(MemoryBudget, IsNeverOverdrawnByARace) {
  MemoryBudget budget(2);
  std::atomic<int> holders = 0;
  std::atomic<bool> overdrawn = false;
  const auto contend = [&] {
    for (int round = 0; round < 2000; ++round) {
      Reservation memory(budget);
      if (statusOfRaising(memory, Reservation::kFree + 1) != 0) continue;
      if (++holders > 2) overdrawn = true;
      --holders;
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() < 4) threads.emplace_back(contend);
  }
  EXPECT_FALSE(overdrawn);
  EXPECT_EQ(budget.used(), 0U);
}

TEST(MemoryBudget, PushesSpareBlocksOutOfThePool) {
  detail::trimLargeBlocks(0);
  (void)detail::Block(4 * kMebibyte);
  MemoryBudget budget(5 * kMebibyte);
  Reservation memory(budget);
  memory.raiseTo(Reservation::kFree + kMebibyte);
  EXPECT_EQ(detail::cachedLargeBytes(), 4 * kMebibyte);
  memory.add(1);
  EXPECT_EQ(detail::cachedLargeBytes(), 0U);
}

class Budget : public ServerTest {
 protected:
  void SetUp() override {
    make({.maxBodyMemory = 3 * kMebibyte});
    start();
  }
  std::size_t reserved() { return server().stats().bodyMemory; }

  const std::string body_ = noise(2 * kMebibyte);
  const std::string request_ = post("/echo", body_);
};
INSTANTIATE_TEST_SUITE_P(On, Budget, testing::Values(0, 2, kOverTls), procsName);

TEST_P(Budget, RefusesBeforeTheBodyWhileAnotherHoldsTheMemory) {
  Client slow(port());
  slow.send(request_.substr(0, request_.size() - 1));
  await([&] { return reserved() >= body_.size() - Reservation::kFree; });

  const Reply refused = Client(port())
                            .send(
                                "POST /echo HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\n"
                                "Content-Length: 2000000\r\n\r\n")
                            .reply();
  EXPECT_EQ(refused.status, 503);
  EXPECT_EQ(refused.header("Retry-After"), "1");
  EXPECT_EQ(refused.body, "other requests are using the memory budget of 3145728 bytes\n");

  EXPECT_TRUE(slow.send(request_.substr(request_.size() - 1)).reply().body == body_);
  await([&] { return reserved() == 0; });
  EXPECT_TRUE(Client(port()).send(request_).reply().body == body_);
}

TEST_P(Budget, ARefusedClientThatStaysHoldsNothing) {
  Client client(port());
  client.send("POST /echo HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n400000\r\n");
  EXPECT_EQ(client.send(body_).send(body_).reply().status, 413);
  await([&] { return client.send("x"), reserved() == 0; });
  EXPECT_EQ(server().stats().openConnections, 1U);
}

TEST_P(Budget, SpareBlocksGoBackToTheSystemEachTime) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Client(port()).send(post("/echo", noise(200'000))).reply().body == noise(200'000));
    await([&] { return server().stats().openConnections == 0; });
    await([] { return detail::cachedLargeBytes() == 0; });
  }
}

TEST(DefaultBudget, IsAtMostHalfOfTheMachine) {
  const std::uint64_t limit = Server().stats().maxBodyMemory;
  EXPECT_GT(limit, 0U);
  EXPECT_LE(limit, static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize() / 2);
}

}  // namespace
}  // namespace gort::http::test
