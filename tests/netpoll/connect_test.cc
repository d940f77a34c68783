#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <fstream>

#include "netpoll/pair.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Connect);

TEST(Listen, TakesEveryFormOfAddress) {
  for (const char* text : {"0", "127.0.0.1:0", "localhost:0", " 127.0.0.1:0\n"}) {
    const net::Address address = net::listen(text).value().address();
    EXPECT_EQ(address.host(), "127.0.0.1") << text;
    EXPECT_NE(address.port(), 0) << text;
    EXPECT_TRUE(address.isLoopback());
  }
}

TEST(Listen, RefusesMalformedAddressesAndTakenPorts) {
  for (const char* text :
       {"", ":", "host", "1:2:3", "[::1", "[::1]", ":-1", ":65536", ":80x", "http://x:1"}) {
    EXPECT_EQ(net::listen(text).error(), std::errc::invalid_argument) << text;
  }
  const net::Listener first = net::listen("0").value();
  EXPECT_EQ(net::listen(first.address()).error(), std::errc::address_in_use);
}

TEST_P(Connect, AnInheritedSocketIsAdoptedOnceItListens) {
  const int descriptor = ::socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  ASSERT_EQ(::bind(descriptor, reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback), 0);
  EXPECT_EQ(net::adoptListener(descriptor).error(), std::errc::invalid_argument);
  EXPECT_EQ(net::adoptListener(-1).error(), std::errc::invalid_argument);
  ASSERT_EQ(::listen(descriptor, 1), 0);
  run([descriptor] {
    net::Listener listener = net::adoptListener(::dup(descriptor)).value();
    EXPECT_EQ(listener.accept(1ms).error(), std::errc::timed_out);
    const net::Conn client = net::dial(listener.address()).value();
    EXPECT_EQ(listener.accept().value().peerAddress().port(), client.localAddress().port());

    const net::Address address = listener.address();
    listener.close();
    EXPECT_TRUE(net::dial(address)) << "the service manager's copy still listens";
  });
  // The duplicate gets the same number, which epoll refuses if it still has the old one.
  run([descriptor] {
    for (int i = 0; i < 2; ++i) {
      net::Listener listener = net::adoptListener(::dup(descriptor)).value();
      while (listener.accept(0s)) {
      }
      EXPECT_EQ(listener.accept(1ms).error(), std::errc::timed_out);
    }
  });
  ::close(descriptor);
}

TEST_P(Connect, BothFamiliesReachAListenerOnEveryAddress) {
  if (!net::listen("[::1]:0")) GTEST_SKIP() << "this machine has no IPv6 loopback";
  run([] {
    net::Listener listener = net::listen(":0").value();
    const std::string port = ":" + std::to_string(listener.address().port());
    for (const std::string host : {"127.0.0.1", "[::1]"}) {
      const net::Conn client = net::dial(host + port).value();
      const net::Conn server = listener.accept().value();
      EXPECT_EQ(server.localAddress().toString(), host + port);
      EXPECT_EQ(server.peerAddress().toString(), client.localAddress().toString());
    }
  });
}

TEST_P(Connect, DialLooksUpANameAndReportsARefusal) {
  run([] {
    net::Listener listener = net::listen("0").value();
    const std::string address = "localhost:" + std::to_string(listener.address().port());
    EXPECT_TRUE(net::dial(address));
    EXPECT_TRUE(net::dial(address, 1h));
    EXPECT_EQ(net::dial(listener.address(), -1s).error(), std::errc::timed_out);
    const net::Address was = listener.address();
    listener.close();
    EXPECT_EQ(net::dial(was).error(), std::errc::connection_refused);
  });
}

/// Moves the process to a network of its own, where 40000 is the only port to connect from.
bool enterNetworkWithOnePort() {
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  return ::ioctl(::socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback) == 0 &&
         std::ofstream("/proc/sys/net/ipv4/ip_local_port_range") << "40000 40000" << std::flush;
}

TEST(Dial, IsRefusedWhereItWouldReachItself) {
  constexpr int kSkipped = 77;
  const pid_t child = ::fork();
  if (child == 0) {
    if (!enterNetworkWithOnePort()) ::_exit(kSkipped);
    if (net::dial("127.0.0.1:40000", 30s).error() != std::errc::connection_refused) ::_exit(1);
    ::_exit(net::listen("40000") ? 0 : 2);
  }
  int status = 0;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  ASSERT_TRUE(WIFEXITED(status));
  if (WEXITSTATUS(status) == kSkipped) GTEST_SKIP() << "needs a network namespace";
  EXPECT_EQ(WEXITSTATUS(status), 0);
}

TEST_P(Connect, AcceptEmptiesAQueueOfAnyLengthAndThenWaits) {
  run([] {
    net::Listener listener = net::listen("0").value();
    for (std::size_t length = 1; length <= 12; ++length) {
      std::vector<net::Conn> clients(length);
      for (net::Conn& client : clients) client = net::dial(listener.address()).value();
      for (std::size_t i = 0; i < length; ++i) EXPECT_TRUE(listener.accept()) << length;
      EXPECT_EQ(listener.accept(1ms).error(), std::errc::timed_out) << length;
    }
  });
}

TEST_P(Connect, SeveralAcceptorsTakeEachConnectionOnceUntilTheClose) {
  std::atomic<int> accepted = 0;
  run([&] {
    net::Listener listener = net::listen("0").value();
    EXPECT_EQ(listener.accept(1ms).error(), std::errc::timed_out);
    WaitGroup group;
    for (int i = 0; i < 3; ++i) {
      group.go([&] {
        while (listener.accept()) ++accepted;
        EXPECT_EQ(listener.accept().error(), std::errc::operation_canceled);
      });
    }
    for (int i = 0; i < 100; ++i) EXPECT_TRUE(net::dial(listener.address()));
    await([&] { return accepted == 100; });
    listener.close();
    group.wait();
  });
  EXPECT_EQ(accepted, 100);
}

TEST(Accept, GoesOnAfterDescriptorsRanOut) {
  runToEnd({.procs = 1}, [] {
    net::Listener listener = net::listen("0").value();
    const net::Conn client = net::dial(listener.address()).value();
    rlimit before{};
    ::getrlimit(RLIMIT_NOFILE, &before);
    const rlimit none{0, before.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &none);
    const std::error_code error = listener.accept().error();
    ::setrlimit(RLIMIT_NOFILE, &before);
    EXPECT_EQ(error, std::errc::too_many_files_open);
    EXPECT_TRUE(listener.accept());
  });
}

TEST(Listen, ADrainHandsOverTheQueueAndCountsWhatItCannot) {
  net::Listener listener = net::listen("0").value();
  const net::Address address = listener.address();
  std::vector<net::Conn> clients(5);
  for (net::Conn& client : clients) {
    client = net::dial(address).value();
    client.write("x").value();
    while (client.unacknowledged() > 0) sleep(1ms);  // and so it is in the queue
  }
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  std::vector<net::Conn> taken;
  const std::size_t lost = listener.drain([&](net::Conn conn) {
    taken.push_back(std::move(conn));
    const rlimit none{0, before.rlim_max};
    if (taken.size() == 2) ::setrlimit(RLIMIT_NOFILE, &none);
  });
  ::setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(lost, 3U);
  ASSERT_EQ(taken.size(), 2U);
  EXPECT_EQ(taken[1].peerAddress().port(), clients[1].localAddress().port());
  EXPECT_EQ(net::dial(address).error(), std::errc::connection_refused);
}

TEST_P(Connect, ASocketOutlivesARun) {
  Pair pair;
  for (int i = 0; i < 3; ++i) {
    run([&] {
      char byte = 0;
      const Stats before = stats();
      auto reader = async([&] { return pair.server.read({&byte, 1}, 1h).value(); });
      awaitParks(before);
      EXPECT_TRUE(pair.client.write("x"));
      EXPECT_EQ(reader.get(), 1U);
      EXPECT_EQ(pair.server.read({&byte, 1}, 1ms).error(), std::errc::timed_out);
    });
  }
}

}  // namespace
}  // namespace gort::test
