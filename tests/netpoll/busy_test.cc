// A goroutine that never parks because its socket is always ready.
#include "netpoll/pair.h"

namespace gort::test {
namespace {

/// The turns that sixteen hogs take while a goroutine repeats `step` for 40 ms of CPU time.
int hogTurnsBeside(const std::function<void(net::Conn&)>& step) {
  std::atomic<int> turns = 0;
  runToEnd({.procs = 1, .timeSlice = 2ms}, [&] {
    Pair pair;
    std::atomic<int> last = -1;
    std::atomic<bool> stop = false;
    WaitGroup group;
    for (int me = 0; me < 16; ++me) {
      group.go([&, me] {
        while (!stop) {
          if (last.exchange(me) != me) ++turns;
        }
      });
    }
    for (const UsageMeter meter; meter.cpuTime() < 40ms;) step(pair.client);
    stop = true;
    group.wait();
  });
  return turns;
}

TEST(BusySocket, ItsGoroutineDoesNotQueueBehindTheHogs) {
  const int computing = hogTurnsBeside([](net::Conn&) { burn(10us); });
  const int writing = hogTurnsBeside([](net::Conn& conn) { conn.write("x").value(); });
  EXPECT_LT(writing, computing / 2);
}

}  // namespace
}  // namespace gort::test
