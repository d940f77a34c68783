// The echo path takes no allocator lock. This program replaces operator new to count its calls.
#include <sys/prctl.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <string_view>

#include "http/harness.h"

namespace {

std::atomic<std::uint64_t> serverAllocations{0};

// Not the client's thread, nor the one that makes spare Ms, for which nobody waits.
bool runsGoroutines() {
  char name[16] = {};
  ::prctl(PR_GET_NAME, name);
  return std::string_view(name) == "gort-m";
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  if (runsGoroutines()) ++serverAllocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace gort::http::test {
namespace {

class Allocation : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, Allocation, testing::Values(1, 2, 8), procsName);

TEST_P(Allocation, NoneFromAcceptToClose) {
  make().route("/control", [](const Request& in, Response& out) { out.send(*in.param("a")); });
  start();
  EXPECT_EQ(Client(port()).get("/echo").status, 200);

  const std::uint64_t before = serverAllocations;
  std::string manyHeaders;
  for (int i = 0; i < 200; ++i) manyHeaders += "A: b\r\n";
  for (const std::size_t size : {0, 100, 100'000, 3'000'000}) {
    Client client(port());
    EXPECT_EQ(client.send(post("/%65cho?é", noise(size), manyHeaders)).reply().body.size(), size);
  }
  await([&] { return server().stats().openConnections == 0; });
  EXPECT_EQ(serverAllocations, before);

  EXPECT_EQ(Client(port()).get("/control?a=" + std::string(100, 'a')).status, 200);
  EXPECT_GT(serverAllocations, before);
}

}  // namespace
}  // namespace gort::http::test
