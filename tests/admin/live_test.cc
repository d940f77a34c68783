#include <sys/prctl.h>

#include <cstdlib>
#include <cstring>

#include "http/harness.h"
#include "live/latency_probe.h"

namespace {
std::atomic<int> allocationsByProbe = 0;
}

// Out of line, or GCC sees free() called on what came from new.
[[gnu::noinline]] void* operator new(std::size_t size) {
  char thread[16] = {};
  ::prctl(PR_GET_NAME, thread);
  if (std::strcmp(thread, "gort-probe") == 0) ++allocationsByProbe;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace gort::admin::live {
namespace {

using LiveTest = http::test::ServerTest;
INSTANTIATE_TEST_SUITE_P(On, LiveTest, testing::Values(0), http::test::procsName);

TEST_P(LiveTest, TheProbeConnectsSendsAndCountsWithoutAllocating) {
  make({.serverTiming = true});
  start();
  const sockaddr_in address{AF_INET, htons(port()), {htonl(INADDR_LOOPBACK)}};
  const Target target{.address = net::Address(reinterpret_cast<const sockaddr&>(address))};
  LatencyProbe probe(target, "/echo");
  std::size_t replies = 0;
  http::test::await([&] { return (replies += probe.take().replies.size()) >= 64; });
  EXPECT_EQ(allocationsByProbe, 0);
}

}  // namespace
}  // namespace gort::admin::live
