#include <sys/mman.h>

#include <csignal>
#include <random>

#include "netpoll/pair.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Conns);

std::string noise(std::size_t size) {
  std::string bytes(size, 0);
  std::ranges::generate(
      bytes, [random = std::minstd_rand(1)]() mutable { return static_cast<char>(random()); });
  return bytes;
}

// More than the socket buffers of both ends can hold.
const std::string& flood() {
  static const std::string kBytes = noise(std::size_t{12} << 20);
  return kBytes;
}

TEST_P(Conns, HundredsOfReadersParkOnAFewThreads) {
  constexpr int kCount = scaled(400);
  options.preempt = Preempt::kOff;
  options.handoff = false;
  std::atomic<int> matched = 0;
  const Stats stats = run([&] {
    std::vector<Pair> pairs(kCount);
    const Stats before = gort::stats();
    WaitGroup group;
    for (int i = 0; i < kCount; ++i) {
      group.go([&, i] { matched += readAll(pairs[i].server) == std::to_string(i); });
    }
    awaitParks(before, kCount);
    for (int i = 0; i < kCount; ++i) {
      EXPECT_TRUE(pairs[i].client.write(std::to_string(i)));
      pairs[i].client.close();
    }
    group.wait();
  });
  EXPECT_EQ(matched, kCount);
  EXPECT_LE(stats.threadsStarted, options.procs + 20U);
}

TEST_P(Conns, PeeksAndEndsAWaitingReadWithoutEndingWrites) {
  run([&] {
    Pair pair;
    char bytes[8];
    EXPECT_EQ(pair.server.tryPeek(bytes).error(), std::errc::operation_would_block);
    pair.client.write("ab").value();
    pair.server.waitReadable().value();
    EXPECT_EQ(pair.server.tryPeek(bytes).value(), 2U);
    EXPECT_EQ(pair.server.read(bytes).value(), 2U);

    const Stats before = stats();
    auto reading = async([&] { EXPECT_EQ(pair.server.read(bytes).value(), 0U); });
    awaitParks(before);
    pair.server.shutdownRead().value();
    EXPECT_TRUE(pair.server.write("c"));
    EXPECT_EQ(pair.client.read(bytes).value(), 1U);
  });
}

TEST(Conn, AWakeUpEndsOneWaitWhetherItComesBeforeOrDuring) {
  const auto check = [] {
    Pair pair;
    char byte = 0;
    for (const bool before : {true, false}) {
      EXPECT_EQ(pair.server.tryRead({&byte, 1}).error(), std::errc::operation_would_block);
      std::jthread waker([&] { pair.server.wakeReader(); });
      if (before) waker.join();
      EXPECT_TRUE(pair.server.waitReadable(30s));
    }
    EXPECT_EQ(pair.server.read({&byte, 1}, 1ms).error(), std::errc::timed_out);
    EXPECT_EQ(pair.server.waitReadable(1ms).error(), std::errc::timed_out);
  };
  check();
  runToEnd({.procs = 1}, check);
}

TEST(Conn, CountsWhatTheKernelHoldsUntilAReset) {
  Pair pair;
  EXPECT_EQ(pair.server.write(std::string(64 << 20, 'a'), 20ms).error(), std::errc::timed_out);
  EXPECT_GT(pair.client.unread(), 0U);
  EXPECT_GT(pair.server.unsent(), 0U);
  EXPECT_GT(pair.server.unacknowledged(), 0U);
  pair.client.close();
  char byte = 0;
  EXPECT_EQ(pair.server.read({&byte, 1}, 30s).error(), std::errc::connection_reset);
  EXPECT_EQ(pair.server.unacknowledged(), 0U);
}

TEST(Listeners, CloseThePortBeforeAParkedAcceptHasRun) {
  runToEnd(kInOrder, [] {
    net::Listener listener = net::listen("127.0.0.1:0").value();
    const net::Address address = listener.address();
    const Stats before = stats();
    auto accepting =
        async([&] { EXPECT_EQ(listener.accept().error(), std::errc::operation_canceled); });
    awaitParks(before);
    listener.close();
    EXPECT_TRUE(net::listen(address));  // which lets no other goroutine run
  });
}

TEST_P(Conns, WritesParkUntilTheReaderCatchesUpAndNeverInterleave) {
  const std::string other(3 << 20, 'x');
  flood();
  run([&] {
    Pair pair;
    const Stats before = stats();
    WaitGroup writers;
    writers.go([&] { EXPECT_TRUE(pair.client.write(flood())); });
    awaitParks(before);
    writers.go([&] {
      EXPECT_TRUE(pair.client.write(other));
      EXPECT_TRUE(pair.client.shutdownWrite());
    });
    EXPECT_TRUE(readAll(pair.server) == flood() + other);
    writers.wait();
  });
}

// Every read is short, so each relies on an event that must not be lost, the end included.
TEST_P(Conns, PingPongLosesNoEvent) {
  run([] {
    WaitGroup group;
    for (int i = 0; i < 8; ++i) {
      const auto pair = std::make_shared<Pair>();
      group.go([pair] {
        char bytes[64];
        while (const std::size_t got = pair->server.read(bytes, 1h).value()) {
          ASSERT_TRUE(pair->server.write({bytes, got}));
        }
        EXPECT_TRUE(pair->server.write("bye"));
        pair->server.close();
      });
      group.go([pair, onThread = i == 0] {
        const auto talk = [&] {
          for (int round = 0; round < scaled(500); ++round) {
            const char sent = static_cast<char>(round);
            char got[8];
            ASSERT_TRUE(pair->client.write({&sent, 1}));
            ASSERT_EQ(pair->client.read(got).value(), 1U);
            ASSERT_EQ(got[0], sent);
          }
        };
        onThread ? blocking(talk) : talk();
        EXPECT_TRUE(pair->client.write("last") && pair->client.shutdownWrite());
        EXPECT_EQ(readAll(pair->client), "lastbye");
      });
    }
    group.wait();
  });
}

TEST_P(Conns, ADeadlineEndsAWaitAndLeavesTheConnectionUsable) {
  flood();
  run([] {
    Pair pair;
    char bytes[8];
    EXPECT_EQ(pair.server.tryRead(bytes).error(), std::errc::operation_would_block);
    for (const auto limit : {3ms, 1ms, 0ms, 2ms}) {
      const auto until = Clock::now() + limit;
      EXPECT_EQ(pair.server.read(bytes, until).error(), std::errc::timed_out);
      EXPECT_GE(Clock::now(), until);
    }
    EXPECT_EQ(pair.server.waitReadable(1ms).error(), std::errc::timed_out);
    EXPECT_EQ(blocking([&] { return pair.server.read(bytes, 1ms); }).error(), std::errc::timed_out);
    EXPECT_EQ(pair.server.write(flood(), 5ms).error(), std::errc::timed_out);

    EXPECT_TRUE(pair.client.write("hi"));
    EXPECT_EQ(pair.server.read(bytes).value(), 2U);
    EXPECT_TRUE(pair.client.write("late"));
    // No event is collected here, and the deadline has passed: the bytes are delivered all the
    // same.
    while (pair.server.read(bytes, -1s).error() == std::errc::timed_out) {
    }
    EXPECT_EQ(std::string_view(bytes, 4), "late");
  });
}

TEST_P(Conns, AnOldDeadlineDoesNotEndALaterWait) {
  run([] {
    Pair pair;
    char bytes[8];
    auto writer = async([&] {
      for (const auto pause : {0ms, 20ms}) sleep(pause), (void)pair.client.write("x");
    });
    for (std::size_t got = 0; got < 2;) {
      const auto read = pair.server.read(bytes, got == 0 ? Deadline(5ms) : Deadline(1h));
      ASSERT_TRUE(read || got == 0);
      if (read) got += *read;
    }
    EXPECT_EQ(pair.server.read(bytes, 1ms).error(), std::errc::timed_out) << "an earlier one does";
  });
}

TEST_P(Conns, CloseOrAStopWakesEveryWaiter) {
  flood();
  run([] {
    for (const bool byClose : {true, false}) {
      Pair pair;
      std::stop_source stop;
      const Stats before = stats();
      const auto read = [&](net::Conn& conn) {
        char bytes[8];
        EXPECT_EQ(conn.read(bytes, stop.get_token()).error(), std::errc::operation_canceled);
      };
      Pair other;
      WaitGroup group;
      group.go([&] { read(pair.server); });
      group.go([&] { read(pair.server); });  // waits for the reader's lock
      group.go([&] { blocking([&] { read(other.server); }); });
      group.go([&] {
        EXPECT_EQ(pair.server.write(flood(), stop.get_token()).error(),
                  std::errc::operation_canceled);
      });
      awaitParks(before, 2);
      byClose ? (pair.server.close(), other.server.close()) : void(stop.request_stop());
      group.wait();
      EXPECT_EQ(static_cast<bool>(other.server.write("x")), !byClose);
    }
  });
}

// Descriptor numbers and PollDescs are reused at once, with events for the old ones under way.
TEST_P(Conns, CloseRacesReadsAndEvents) {
  run([] {
    WaitGroup lanes;
    for (char lane = 'a'; lane < 'e'; ++lane) {
      lanes.go([lane] {
        net::Listener listener = net::listen("127.0.0.1:0").value();
        for (int i = 0; i < scaled(100); ++i) {
          net::Conn client = net::dial(listener.address()).value();
          net::Conn server = listener.accept().value();
          WaitGroup group;
          group.go([&] {
            char byte = 0;
            const auto got = server.read({&byte, 1}, 1h);
            EXPECT_TRUE(got ? byte == lane : got.error() == std::errc::operation_canceled);
          });
          group.go([&] { (void)client.write({&lane, 1}); });
          if (i % 2 == 0) yield();
          server.close();
          group.wait();
        }
      });
    }
    lanes.wait();
    for (const auto& p : snapshot().procs) EXPECT_EQ(p.timers, 0U);
  });
}

TEST_P(Conns, SendFileSendsEveryByteAndSurvivesALostPeer) {
  const int file = ::memfd_create("file", MFD_CLOEXEC);
  ASSERT_EQ(::write(file, flood().data(), flood().size()), std::ssize(flood()));
  std::signal(SIGPIPE, SIG_DFL);
  run([&] {
    Pair pair;
    auto reader = async([&] { return readAll(pair.client); });
    for (std::size_t at = 5;
         const std::size_t sent = pair.server.sendFile(file, at, 1 << 30).value();)
      at += sent;
    pair.server.close();
    EXPECT_TRUE(reader.get() == flood().substr(5));

    Pair lost;
    lost.client.close();
    while (lost.server.sendFile(file, 0, 1 << 20).error() != std::errc::broken_pipe) {
    }
    EXPECT_EQ(lost.server.write("x").error(), std::errc::broken_pipe);
  });
  ::close(file);
}

TEST(Conn, WriteSomeSendsItsPartsInOrder) {
  Pair pair;  // on a plain thread, outside any run
  const std::string_view parts[] = {"a", "", "bc", "def"};
  EXPECT_EQ(pair.client.writeSome(parts).value(), 6U);
  pair.client.close();
  EXPECT_EQ(readAll(pair.server), "abcdef");
}

TEST_P(Conns, ASocketStopsAHogAtOnce) {
  options.handoff = false;
  options.timeSlice = 1h;
  std::array<Pair, 16> pairs;
  std::atomic<bool> stop = false;
  std::atomic<int> started = 0;
  const std::jthread client([&] {
    while (started < options.procs) ::usleep(200);
    for (Pair& pair : pairs) {
      ::usleep(1000);
      EXPECT_TRUE(pair.client.write("x"));
    }
  });
  const Stats stats = run([&] {
    // Any one will do: a reader whose thread loses its core may overrun its first slice, and then
    // waits its turn among the hogs.
    WaitGroup group;
    const Stats before = gort::stats();
    for (Pair& pair : pairs) {
      group.go([&] {
        char byte = 0;
        EXPECT_TRUE(pair.server.read({&byte, 1}));
        stop = true;
      });
    }
    awaitParks(before, pairs.size());
    for (int i = 0; i < options.procs; ++i) group.go([&] { ++started, spinUntil(stop); });
    group.wait();
  });
  EXPECT_GT(stats.holds, 0U);
}

TEST(Conn, AYieldingLoopCannotStarveASocket) {
  for (const Preempt mode : {Preempt::kOff, Preempt::kGo, Preempt::kDemand}) {
    runToEnd({.procs = 1, .preempt = mode}, [] {
      Pair pair;
      const Stats before = stats();
      auto reader = async([&] { return readAll(pair.server); });
      awaitParks(before);
      EXPECT_TRUE(pair.client.write("x") && pair.client.shutdownWrite());
      while (!reader.wait(0s)) yield();
      EXPECT_EQ(reader.get(), "x");
    });
  }
}

TEST_P(Conns, AWatchedPeerThatClosesEndsACallFreeLoop) {
  run([] {
    Pair pair;
    const std::atomic<bool>& gone = pair.server.watchPeer('H');
    pair.client.close();
    spinUntil(gone);
    EXPECT_TRUE(pair.server.unwatchPeer());
  });
}

TEST_P(Conns, AWatchedPeerThatOnlyFinishesSendingGetsItsWholeReply) {
  run([] {
    Pair pair;
    const std::atomic<bool>& gone = pair.server.watchPeer('H');
    EXPECT_TRUE(pair.client.shutdownWrite());
    char first = 0;
    EXPECT_EQ(pair.client.read({&first, 1}).value(), 1U);
    EXPECT_EQ(pair.server.waitPeerGone(1ms).error(), std::errc::timed_out);
    EXPECT_FALSE(gone);
    EXPECT_TRUE(pair.server.unwatchPeer());
    EXPECT_TRUE(pair.server.write("TTP") && pair.server.shutdownWrite());
    EXPECT_EQ(first + readAll(pair.client), "HTTP");
  });
}

}  // namespace
}  // namespace gort::test
