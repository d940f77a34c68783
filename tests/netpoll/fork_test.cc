// A prefork server: listen, fork, and then run in each process.
#include <sys/wait.h>

#include "netpoll/pair.h"

namespace gort::test {
namespace {

/// Answers each connection's byte, until one of them is 'q'.
[[noreturn]] void work(net::Listener& listener) {
  ::alarm(60);
  run({.procs = 2}, [&] {
    for (char byte = 0; byte != 'q';) {
      net::Conn conn = listener.accept().value();
      conn.read({&byte, 1}).value();
      if (byte == 'q') listener.close();
      conn.write({&byte, 1}).value();
    }
  });
  std::_Exit(0);
}

TEST(Fork, EachWorkerOfAPreforkServerGetsItsOwnEventsAndClosesOnlyItsOwnListener) {
  constexpr int kWorkers = 3;
  net::Listener listener = net::listen("0").value();
  const net::Address address = listener.address();
  run([&] { EXPECT_EQ(listener.accept(1ms).error(), std::errc::timed_out); });  // now it is watched
  for (int i = 0; i < kWorkers; ++i) {
    if (::fork() == 0) work(listener);
  }
  listener.close();
  runToEnd({.procs = 1}, [&] {
    for (const char byte : std::string(40, 'x') + std::string(kWorkers, 'q')) {
      net::Conn conn = net::dial(address).value();
      sleep(200us);  // so that the worker parks
      char reply = 0;
      ASSERT_TRUE(conn.write({&byte, 1}) && conn.read({&reply, 1}));
      EXPECT_EQ(reply, byte);
    }
  });
  for (int i = 0, status = -1; i < kWorkers; ++i) {
    EXPECT_GT(::wait(&status), 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace gort::test
