// Every part of the API at once, while the world is stopped, resized and dumped around it.
#include <gort/internal/section.h>

#include <random>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Mixed);

/// Each token is in a channel, in the purse or in one trader's hand.
struct Market {
  using Token = std::unique_ptr<int>;

  std::array<Chan<Token>, 3> chans{Chan<Token>(), Chan<Token>(1), Chan<Token>(5)};
  Mutex purseLock;
  std::vector<Token> purse;
  RwMutex pairLock;
  long left = 0, right = 0;
  Semaphore seats{2};
  std::atomic<int> seated = 0;
};

class Trader {
 public:
  Trader(Market& market, unsigned seed) : market_(market), random_(seed) {}

  void trade(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::stop_source source;
      Task<void> stopper;
      if (below(4) == 0) stopper = async([&source] { yield(), source.request_stop(); });
      const Deadline by(std::chrono::microseconds(below(200)), source.get_token());
      const bool locked = below(16) == 0 && detail::inGoroutine();
      if (locked) lockOsThread();
      const int home = threadId();
      step(by);
      if (locked) {
        EXPECT_EQ(threadId(), home);
        unlockOsThread();
      }
    }
    const std::lock_guard held(market_.purseLock);
    if (hand_) market_.purse.push_back(std::move(hand_));
  }

 private:
  unsigned below(unsigned bound) { return static_cast<unsigned>(random_() % bound); }
  const Chan<Market::Token>& anyChan() { return market_.chans[below(3)]; }

  void step(const Deadline& by) {
    switch (below(6)) {
      case 0:
        return visitPurse(by);
      case 1:
        return checkPair(by);
      case 2:
        return sit(by);
      default:
        return pass(by);
    }
  }

  void pass(const Deadline& by) {
    if (hand_) return void(anyChan().send(std::move(hand_), by));
    const auto take = [this](std::optional<Market::Token> token) { hand_ = std::move(*token); };
    const Timer timer(std::chrono::microseconds(below(200)));
    select(onRecv(anyChan(), take), onRecv(anyChan(), take), onRecv(timer.chan()), onDeadline(by));
  }

  void visitPurse(const Deadline& by) {
    if (!market_.purseLock.lock(by)) return;
    const std::lock_guard held(market_.purseLock, std::adopt_lock);
    yield();
    if (hand_) {
      market_.purse.push_back(std::move(hand_));
    } else if (!market_.purse.empty()) {
      hand_ = std::move(market_.purse.back());
      market_.purse.pop_back();
    }
  }

  void checkPair(const Deadline& by) {
    if (below(2) == 0) {
      if (!market_.pairLock.lock(by)) return;
      ++market_.left, blocking(::getppid), ++market_.right;
      market_.pairLock.unlock();
    } else if (market_.pairLock.lock_shared(by)) {
      const long left = market_.left;
      yield();
      EXPECT_EQ(market_.right, left);
      market_.pairLock.unlock_shared();
    }
  }

  void sit(const Deadline& by) {
    if (!market_.seats.acquire(by)) return;
    EXPECT_LE(++market_.seated, 2);
    burn(std::chrono::microseconds(below(100)));
    --market_.seated;
    market_.seats.release();
  }

  Market& market_;
  std::minstd_rand random_;
  Market::Token hand_;
};

void upheave(const std::stop_token& stop) {
  for (unsigned turn = 0; sleep({500us, stop}); ++turn) {
    setProcs(1 + static_cast<int>(turn * 7 % 5));
    stopTheWorld([] {});
    if (turn % 16 == 0) {
      EXPECT_NE(dumpGoroutines().find("goroutine"), std::string::npos);
    }
  }
}

TEST_P(Mixed, NoTokenIsLostOrCopied) {
  constexpr int kTokens = 12;
  constexpr int kRounds = scaled(1000);
  const unsigned seed = testing::UnitTest::GetInstance()->random_seed();
  Market market;
  for (int i = 0; i < kTokens; ++i) market.purse.push_back(std::make_unique<int>(i));
  options.timeSlice = 50us;
  run([&] {
    const Task<void> fromInside = async(upheave);
    std::jthread fromOutside(upheave);
    std::jthread plainTrader([&] { Trader(market, seed + 100).trade(kRounds); });
    WaitGroup group;
    for (unsigned i = 1; i <= 16; ++i)
      group.go([&, i] { Trader(market, seed + i).trade(kRounds); });
    group.wait();
    blocking([&] { plainTrader.join(), fromOutside.request_stop(), fromOutside.join(); });
  });

  std::vector<int> seen;
  for (const auto& token : market.purse) seen.push_back(*token);
  for (const auto& chan : market.chans) {
    while (const auto token = chan.tryRecv()) seen.push_back(**token);
  }
  std::ranges::sort(seen);
  ASSERT_EQ(seen.size(), std::size_t{kTokens}) << "seed " << seed;
  for (int i = 0; i < kTokens; ++i) EXPECT_EQ(seen[i], i);
  EXPECT_GT(market.left, 0);
}

}  // namespace
}  // namespace gort::test
