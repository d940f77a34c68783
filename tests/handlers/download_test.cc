// A download that waits, for the disk or for its client, leaves the only P to others.
#include <gmock/gmock.h>

#include <fstream>
#include <future>
#include <list>

#include "handlers/fixture.h"
#include "handlers/slow_disk.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;

class Download : public RoutesTest {
 protected:
  void expectAnEcho() { EXPECT_EQ(Client(port()).send(post("/echo", "hi")).reply().body, "hi"); }
};
INSTANTIATE_TEST_SUITE_P(At, Download, testing::Values(1, kOverTlsOnOneP), procsName);

TEST_P(Download, ToASlowClientParksAndGoesOn) {
  constexpr std::size_t kFar = std::size_t{6} << 20;  // more than a socket's buffers hold
  std::ofstream(root() / "big").seekp(kFar) << "far";
  std::filesystem::resize_file(root() / "big", std::size_t{1} << 30);
  std::list<Client> clients;
  for (int i = 0; i < 4; ++i) clients.emplace_back(port()).send(get("/files/big")).replyHead();
  await([&] {
    const Snapshot now = snapshot();
    return now.states.waiting == now.stats.goroutines;
  });
  expectAnEcho();
  for (const http::RouteStats& route : server().routeStats()) {
    if (route.pattern == "/files/") {
      EXPECT_EQ(route.time.sum.count(), 0) << "one has ended";
    }
  }
  EXPECT_TRUE(clients.back().read(kFar + 3) == std::string(kFar, '\0') + "far");
}

class ColdDownload : public Download {
 protected:
  void launch() override {
    std::thread([this] {
      disk.emplace(root());
      start();
    }).join();
  }

  void TearDown() override {
    disk.reset();
    Download::TearDown();
  }

  std::optional<SlowDisk> disk;
};
INSTANTIATE_TEST_SUITE_P(At, ColdDownload, testing::Values(1, kOverTlsOnOneP), procsName);

TEST_P(ColdDownload, HandsThePOffAtEveryCallThatReachesTheDisk) {
  if (!disk->works()) GTEST_SKIP() << "seccomp cannot stop calls here";
  const std::string small = noise(1000);
  const std::string large = noise(100'000);
  std::ofstream(root() / "small") << small;
  std::ofstream(root() / "large") << large;
  const auto running = [](const std::future<void>& job) {
    return job.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  };
  auto downloads = std::async(std::launch::async, [&] {
    Client client(port());
    EXPECT_TRUE(client.get("/files/small").body == small);
    EXPECT_TRUE(client.get("/files/large").body == large);
    EXPECT_TRUE(client.get("/files/small").body == small);  // now it is open already
  });
  std::vector<int> calls;
  while (running(downloads)) {
    disk->attend();
    if (!disk->busy()) continue;
    auto echo = std::async(std::launch::async, [this] { expectAnEcho(); });
    while (running(echo)) disk->attend();
    echo.get();
    calls.push_back(disk->answer());
  }
  downloads.get();
  EXPECT_GT(stats().handoffs, 0U);
  EXPECT_THAT(calls, testing::IsSupersetOf({SYS_openat2, SYS_statx, SYS_pread64}));
  EXPECT_EQ(std::count(calls.begin(), calls.end(), SYS_sendfile) > 0, GetParam() != kOverTlsOnOneP);
}

}  // namespace
}  // namespace gort::handlers::test
