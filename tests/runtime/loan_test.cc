// The owner of a lock runs at the level of its best waiter, and only for as long as that waits.
#include <shared_mutex>

#include "support/levels.h"

namespace gort::test {
namespace {

constexpr int kOwnersLevel = 8;

/// Starts `f` at `level`, and returns once it has first waited.
void startAt(WaitGroup& group, int level, std::function<void()> f) {
  group.go([level, f = std::move(f)] { sinkTo(level), f(); });
  yield();
}

template <class Lock>
class Loans : public testing::Test {};
using Locks = testing::Types<Mutex, RwMutex>;
TYPED_TEST_SUITE(Loans, Locks, );

TYPED_TEST(Loans, AQueuedOwnerOvertakesItsEquals) {
  for (const int bystanders : {3, 1000}) {  // in the ring, and spilled to the global queue
    std::vector<std::string> order;
    runToEnd(kByLevel, [&] {
      TypeParam lock;
      Semaphore gate(0);
      WaitGroup group;
      for (int i = 0; i <= bystanders; ++i) {
        startAt(group, kOwnersLevel, [&, owns = i == std::min(bystanders, 100)] {
          if (owns) lock.lock();
          gate.acquire();
          order.emplace_back(owns ? "owner" : "bystander");
          if (owns) lock.unlock();
        });
      }
      gate.release(bystanders + 1);
      lock.lock();
      order.emplace_back("waiter");
      lock.unlock();
      group.wait();
    });
    EXPECT_EQ(order[0], "owner");
    EXPECT_EQ(order[1], "waiter");
  }
}

TYPED_TEST(Loans, FollowTheBestWaiterAndEndWithTheUnlock) {
  runToEnd(kByLevel, [] {
    TypeParam lock;
    std::stop_source giveUp;
    WaitGroup group;
    lock.lock();
    startAt(group, 5, [&] { const std::lock_guard held(lock); });
    startAt(group, 2, [&] { EXPECT_FALSE(lock.lock(giveUp.get_token())); });
    sinkTo(kOwnersLevel);
    EXPECT_EQ(nextLevel(), 2);
    giveUp.request_stop();
    yield();
    EXPECT_EQ(nextLevel(), 5);
    lock.unlock();
    EXPECT_EQ(nextLevel(), kOwnersLevel);
    group.wait();
  });
}

TYPED_TEST(Loans, GoToAWaiterThatIsAheadInTheQueue) {
  runToEnd(kByLevel, [] {
    TypeParam lock;
    WaitGroup group;
    lock.lock();
    startAt(group, kOwnersLevel, [&] {
      const std::lock_guard held(lock);
      EXPECT_EQ(snapshot().procs[0].level, 1);
    });
    startAt(group, 1, [&] { const std::lock_guard held(lock); });
    lock.unlock();
    group.wait();
  });
}

TYPED_TEST(Loans, PassAlongAChainOfOwners) {
  runToEnd(kByLevel, [] {
    std::array<TypeParam, 4> locks;
    WaitGroup group;
    locks[0].lock();
    for (std::size_t i = 1; i < locks.size(); ++i) {
      startAt(group, kOwnersLevel, [&, i] {
        const std::lock_guard own(locks[i]);
        const std::lock_guard awaited(locks[i - 1]);
      });
    }
    startAt(group, 3, [&] { const std::lock_guard held(locks.back()); });
    sinkTo(kOwnersLevel);
    EXPECT_EQ(nextLevel(), 3);
    locks[0].unlock();
    group.wait();
  });
}

TYPED_TEST(Loans, SkipAnOwnerFromAnEarlierRun) {
  TypeParam lock;
  runToEnd(kByLevel, [&] { lock.lock(); });
  runToEnd(kByLevel, [&] {
    EXPECT_FALSE(lock.lock(1ms));
    lock.unlock();
    sinkTo(kOwnersLevel);
    EXPECT_EQ(nextLevel(), kOwnersLevel);
  });
}

TEST(LoansToReaders, ReachEveryOne) {
  constexpr int kReaders = 100;
  int borrowers = 0;
  runToEnd(kByLevel, [&] {
    RwMutex lock;
    Semaphore gate(0);
    WaitGroup group;
    for (int i = 0; i < kReaders; ++i) {
      startAt(group, kOwnersLevel, [&] {
        const std::shared_lock held(lock);
        gate.acquire();
        borrowers += snapshot().procs[0].level == 0 ? 1 : 0;
      });
    }
    gate.release(kReaders);
    lock.lock();
    lock.unlock();
    group.wait();
  });
  EXPECT_EQ(borrowers, kReaders);
}

GORT_AT_EVERY_P_COUNT(LoanRaces);

// Locks are taken in any order, with deadlines, so that owners wait for each other in cycles too.
TEST_P(LoanRaces, LeaveNoLoanBehind) {
  options.firstSlice = 10us;
  options.timeSlice = 200us;
  std::array<Mutex, 3> mutexes;
  std::array<int, 3> inside{};
  RwMutex shared;
  const auto contend = [&](unsigned random) {
    for (int round = 0; round < scaled(400); ++round) {
      random = random * 1'664'525 + 1'013'904'223;
      if ((random >> 8) % 16 == 0) beginJob();
      const bool writes = (random >> 12) % 8 == 0;
      if (!(writes ? shared.lock(200us) : shared.lock_shared(200us))) continue;
      const std::size_t first = (random >> 16) % 3;
      const std::size_t second = (first + 1 + (random >> 20) % 2) % 3;
      if (mutexes[first].lock(200us)) {
        EXPECT_EQ(++inside[first], 1);
        if (mutexes[second].lock(100us)) burn(20us), mutexes[second].unlock();
        if ((random >> 24) % 4 == 0) yield();
        --inside[first];
        mutexes[first].unlock();
      }
      writes ? shared.unlock() : shared.unlock_shared();
    }
  };
  run([&] {
    constexpr int kContenders = 12;
    WaitGroup contending, group;
    contending.add(kContenders + 1);
    const std::jthread outside([&] { contend(0), contending.done(); });
    for (int i = 1; i <= kContenders; ++i) {
      group.go([&, i] {
        contend(i);
        contending.done();
        contending.wait();
        EXPECT_EQ(detail::currentG()->loans.best(), detail::kLastLevel);
      });
    }
    group.wait();
  });
}

}  // namespace
}  // namespace gort::test
