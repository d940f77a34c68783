// The levels of goroutines that use sockets.
#include "handshake_slot.h"
#include "netpoll/pair.h"
#include "support/levels.h"

namespace gort::test {
namespace {

TEST(BusySocket, BuysItsGoroutineNoPriority) {
  runToEnd({.procs = 1, .handoff = false}, [] {
    Pair pair;
    for (const UsageMeter meter; meter.cpuTime() < 40ms;)
      burn(100us), pair.client.write("x").value();
    EXPECT_GE(nextLevel(), 7);
  });
}

TEST(HandshakeQueue, LendsItsLevelToTheHandshakeThatComputes) {
  runToEnd(kByLevel, [] {
    WaitGroup group;
    {
      const tls::detail::HandshakeSlot mine({});
      group.go([] { const tls::detail::HandshakeSlot next({}); });
      sinkTo(6);
      yield();
      EXPECT_EQ(nextLevel(), 0);
    }
    EXPECT_EQ(nextLevel(), 6);
    group.wait();
  });
}

}  // namespace
}  // namespace gort::test
