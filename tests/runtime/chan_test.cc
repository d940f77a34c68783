#include <gmock/gmock.h>

#include <vector>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

GORT_AT_EVERY_P_COUNT(Channels);

TEST(Chan, AnUnbufferedSendWaitsForItsReceiver) {
  std::string order;
  runToEnd(kInOrder, [&] {
    const Chan<int> chan;
    go([&order, chan] { chan.send(7), order += 's'; });
    yield();
    EXPECT_EQ(chan.size(), 0U);
    order += 'r';
    EXPECT_EQ(chan.recv(), 7);
  });
  EXPECT_EQ(order, "rs");
}

TEST(Chan, WaitingSendersKeepTheirPlaceBehindTheBuffer) {
  runToEnd(kInOrder, [] {
    const Chan<int> chan(2);
    for (int i = 0; i < 5; ++i) go([=] { chan.send(i); }), yield();
    EXPECT_EQ(chan.size(), 2U);
    EXPECT_EQ(chan.capacity(), 2U);
    for (int i = 0; i < 5; ++i) EXPECT_EQ(chan.tryRecv().value(), i);
    EXPECT_EQ(chan.tryRecv().error(), std::errc::operation_would_block);
  });
}

TEST(Chan, CloseDrainsThenEndsReceiversAndFailsSenders) {
  runToEnd(kInOrder, [] {
    const Chan<std::string> full(1), empty;
    full.send("kept");
    WaitGroup group;
    group.go([&] {
      EXPECT_THAT([&] { full.send("lost"); },
                  ThrowsMessage<std::logic_error>(HasSubstr("send on a closed channel")));
    });
    group.go([&] { EXPECT_EQ(empty.recv(), std::nullopt); });
    yield();
    full.close(), empty.close();
    group.wait();
    EXPECT_EQ(full.recv(), "kept");
    EXPECT_EQ(full.recv(1h).error(), std::errc::broken_pipe);
    EXPECT_THAT([&] { full.close(); },
                ThrowsMessage<std::logic_error>(HasSubstr("close of a closed")));
  });
}

TEST(Chan, MisuseIsNamed) {
  EXPECT_THAT([] { Chan<int>(-1); }, ThrowsMessage<std::length_error>(HasSubstr("negative")));
  EXPECT_THAT([] { Chan<int>(nullptr).close(); },
              ThrowsMessage<std::logic_error>(HasSubstr("nil")));
  EXPECT_EQ(Chan<int>(nullptr).recv(1ms).error(), std::errc::timed_out);
}

TEST(Chan, AValueThatWasNotSentIsKeptAndOneNotReceivedIsDestroyed) {
  const auto counted = std::make_shared<int>();
  {
    const Chan<std::shared_ptr<int>> chan(1);
    chan.send(counted);
    auto second = counted;
    EXPECT_EQ(chan.send(std::move(second), 1ms).error(), std::errc::timed_out);
    EXPECT_EQ(second, counted);  // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(counted.use_count(), 3);
  }
  EXPECT_EQ(counted.use_count(), 1);
}

TEST(Chan, CarriesTheTypeThatContainsIt) {
  struct Request {
    std::string text;
    Chan<Request> replyTo = nullptr;
  };
  const Chan<Request> requests(1), replies(1);
  requests.send({"ping", replies});
  const Request request = requests.recv().value();
  EXPECT_TRUE(request.replyTo == replies && request.replyTo != requests);
  request.replyTo.send({"pong"});
  EXPECT_EQ(replies.recv().value().text, "pong");
}

TEST(Chan, CarriesErrorsAsValues) {
  const Chan<std::error_code> chan(1);
  chan.send(std::make_error_code(std::errc::io_error));
  EXPECT_EQ(chan.tryRecv().value(), std::errc::io_error);
  EXPECT_FALSE(chan.tryRecv());
}

// Senders and receivers are goroutines and threads, and half of them keep timing out.
TEST_P(Channels, EveryValueArrivesOnceAndInItsSendersOrder) {
  constexpr int kSides = 4, kEach = scaled(3'000);
  for (const int capacity : {0, 3}) {
    const Chan<std::unique_ptr<int>> chan(capacity);
    std::vector<std::atomic<int>> received(kSides * kEach);
    const auto send = [&](int side) {
      for (int i = 0; i < kEach; ++i) {
        auto value = std::make_unique<int>(side * kEach + i);
        // NOLINTNEXTLINE(bugprone-use-after-move)
        while (!chan.send(std::move(value), side % 2 == 0 ? Deadline() : Deadline(10us))) {
        }
      }
    };
    const auto receive = [&](int side) {
      std::array<int, kSides> last{-1, -1, -1, -1};
      for (;;) {
        const auto value = chan.recv(side % 2 == 0 ? Deadline() : Deadline(10us));
        if (value.error() == std::errc::broken_pipe) return;
        if (!value) continue;
        EXPECT_GT(**value, std::exchange(last[**value / kEach], **value));
        ++received[**value];
      }
    };
    run([&] {
      WaitGroup senders, receivers;
      for (int side = 1; side < kSides; ++side) {
        senders.go([&, side] { send(side); });
        receivers.go([&, side] { receive(side); });
      }
      std::jthread receiver(receive, 0);
      blocking([&] { send(0); });
      senders.wait();
      chan.close();
      receivers.wait();
      blocking([&] { receiver.join(); });
    });
    EXPECT_EQ(std::count(received.begin(), received.end(), 1), kSides * kEach);
  }
}

TEST_P(Channels, RangeForEndsAtTheClose) {
  std::vector<int> seen;
  run([&] {
    const Chan<std::unique_ptr<int>> chan;
    go([chan] {
      for (int i = 1; i <= 3; ++i) chan.send(std::make_unique<int>(i));
      chan.close();
    });
    for (auto& value : chan) seen.push_back(*value);
  });
  EXPECT_THAT(seen, ElementsAre(1, 2, 3));
}

TEST(Select, ChoosesEvenlyAmongTheReadyCases) {
  std::array<int, 5> chosen{};
  runToEnd(kInOrder, [&] {
    const Chan<int> closed, never, roomy(30'000);
    closed.close();
    for (int i = 0; i < 30'000; ++i) {
      ++chosen[select(onRecv(closed), onRecv(never), onRecv(closed), onSend(roomy, i),
                      otherwise())];
    }
    EXPECT_EQ(roomy.size(), static_cast<std::size_t>(chosen[3]));
  });
  const auto third = testing::AllOf(testing::Gt(9'400), testing::Lt(10'600));  // 7 sigma
  EXPECT_THAT(chosen, ElementsAre(third, 0, third, third, 0));
}

TEST_P(Channels, SelectFallsBackOnlyWhenNothingIsReady) {
  run([] {
    const Chan<int> chan(1), nil = nullptr;
    std::string said;
    const auto say = [&said](char what) { return [&said, what] { said += what; }; };
    const auto got = [&](std::optional<int> value) {
      said += static_cast<char>(value.value_or('x'));
    };
    std::stop_source stop;
    EXPECT_EQ(select(otherwise(say('d')), onRecv(chan, got), onSend(nil, 1)), 0U);
    EXPECT_EQ(select(onRecv(chan, got), onDeadline(1ms, say('t'))), 1U);
    go([&] { stop.request_stop(); });
    select(onRecv(chan, got), onDeadline(stop.get_token(), say('c')));
    select(onSend(chan, 'v', say('s')), onDeadline(0ms, say('t')));
    select(onRecv(chan, got), onDeadline(stop.get_token(), say('c')));
    go([chan] { chan.close(); });
    select(onRecv(nil), onRecv(chan, got));
    EXPECT_EQ(said, "dtcsvx");
    EXPECT_THROW(select(onSend(chan, 1)), std::logic_error);
    await([] { return stats().goroutines == 1; });
  });
}

TEST_P(Channels, SelectsThatCrossEachOtherMatchExactly) {
  std::atomic<long> sent = 0, received = 0, matches = 0;
  run([&] {
    const Chan<long> a, b, quit;
    WaitGroup group;
    for (long side = 0; side < 6; ++side) {
      group.go([&, side] {
        const auto& [mine, other] = side % 2 == 0 ? std::tie(a, b) : std::tie(b, a);
        for (long value = side << 32;; ++value) {
          const auto count = [&](std::optional<long> got) {
            EXPECT_NE(*got >> 32, side) << "a select met itself";
            received += *got, ++matches;
          };
          const auto note = [&] { sent += value; };
          if (select(onRecv(quit), onSend(mine, value, note), onRecv(other, count),
                     onRecv(mine, count), onDeadline(side * 5us + 5us)) == 0) {
            return;
          }
        }
      });
    }
    await([&] { return matches > scaled(20'000); });
    quit.close();
    group.wait();
  });
  EXPECT_EQ(sent, received);
}

TEST_P(Channels, ATimerFiresOnceAndLeavesNothingStale) {
  run([] {
    const auto start = Clock::now();
    Timer timer(1ms);
    EXPECT_GE(timer.chan().recv().value(), start + 1ms);
    EXPECT_FALSE(timer.reset(0ms));
    await([&] { return timer.chan().size() == 1; });
    EXPECT_TRUE(timer.reset(1h)) << "it fired, but was not received";
    EXPECT_FALSE(timer.chan().tryRecv());
    EXPECT_TRUE(timer.stop());
    EXPECT_FALSE(timer.stop());
    blocking([] { EXPECT_TRUE(Timer(100us).chan().recv()); });
  });
}

TEST_P(Channels, ATickerDropsTheTicksThatNobodyTakes) {
  run([] {
    const auto start = Clock::now();
    Ticker ticker(500us);
    for (int tick = 1; tick <= 5; ++tick) {
      EXPECT_GE(ticker.chan().recv().value(), start + tick * 500us);
    }
    sleep(5ms);
    EXPECT_LE(ticker.chan().size(), 1U);
    ticker.stop();
    EXPECT_EQ(ticker.chan().recv(2ms).error(), std::errc::timed_out);
    EXPECT_THROW(ticker.reset(0s), std::invalid_argument);
  });
}

}  // namespace
}  // namespace gort::test
