// Sockets beside busy goroutines, and the levels of those that use them.
#include <gort/internal/section.h>

#include "core/sched.h"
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

// An idle M leaves the poller to a P whose runs are short, which may stop polling at any time.
TEST(BusyP, LeavesNoSocketOrTimerUnservedWhenItStallsOrEnds) {
  constexpr int kRounds = scaled(60);
  Pair pair;
  std::atomic<int> served = 0;
  runToEnd({.procs = 3, .handoff = false}, [&] {
    WaitGroup reader;
    reader.go([&] {
      for (char byte = 0; pair.server.read({&byte, 1}).value() == 1; ++served) sleep(byte * 1ms);
    });
    for (int round = 0; round < kRounds; ++round) {
      while (!detail::currentG()->sched->mayPutOffWakes) yield();
      const char delay = round % 3 == 0 ? 3 : 0;
      pair.client.write({&delay, 1}).value();
      if (round % 10 == 9) {
        const detail::Section unstoppable(detail::MayMove::kNo);
        while (served <= round) ::sched_yield();
      }
      while (served <= round) round % 2 == 0 ? yield() : void(sleep(100us));
    }
    pair.client.close();
    reader.wait();
  });
  EXPECT_EQ(served, kRounds);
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
