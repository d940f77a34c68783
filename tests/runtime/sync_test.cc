#include <shared_mutex>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Sync);

TEST_P(Sync, AMutexExcludesAcrossWaitsTimeoutsAndThreads) {
  constexpr int kEach = scaled(2'000);
  Mutex mutex;
  int count = 0;
  const auto work = [&](int who) {
    for (int i = 0; i < kEach; ++i) {
      while (!mutex.lock(who % 2 == 0 ? Deadline() : Deadline(20us))) {
      }
      const int before = count;
      if (i % 16 == 0) yield();
      count = before + 1;
      mutex.unlock();
    }
  };
  run([&] {
    WaitGroup group;
    for (int who = 0; who < 8; ++who) group.go([&, who] { work(who); });
    blocking([&] { work(0); });
    group.wait();
  });
  EXPECT_EQ(count, 9 * kEach);
}

// The owner lets the waiter run only while it has the lock, so the waiter never finds it free.
TEST(Mutex, AWaiterThatKeepsLosingIsHandedTheLock) {
  runToEnd(kInOrder, [] {
    Mutex mutex;
    bool served = false;
    mutex.lock();
    go([&] { mutex.lock(), served = true, mutex.unlock(); });
    while (!served) yield(), mutex.unlock(), mutex.lock();
    mutex.unlock();
    EXPECT_TRUE(mutex.try_lock());
  });
}

TEST(RwMutex, ServesInOrderAndReadersTogether) {
  std::string order;
  runToEnd(kInOrder, [&] {
    RwMutex mutex;
    WaitGroup group;
    mutex.lock_shared();
    for (const char who : std::string("Wrrw")) {
      group.go([&, who] {
        who == 'r' ? mutex.lock_shared() : mutex.lock();
        order += who, yield(), order += '.';
        who == 'r' ? mutex.unlock_shared() : mutex.unlock();
      });
      yield();
    }
    EXPECT_FALSE(mutex.try_lock_shared()) << "a writer is waiting";
    mutex.unlock_shared();
    group.wait();
  });
  EXPECT_EQ(order, "W.rr..w.");
}

TEST(RwMutex, AWriterThatGivesUpLetsTheReadersBehindItIn) {
  runToEnd(kInOrder, [] {
    RwMutex mutex;
    const std::shared_lock first(mutex);
    auto writer = async([&](std::stop_token stop) { return mutex.lock(std::move(stop)).error(); });
    yield();
    auto reader = async([&] { const std::shared_lock second(mutex); });
    yield();
    EXPECT_FALSE(reader.wait(0s));
    writer.requestStop();
    EXPECT_EQ(writer.get(), std::errc::operation_canceled);
    reader.get();
  });
}

TEST_P(Sync, ReadersNeverSeeAWriteHalfDone) {
  RwMutex mutex;
  int a = 0, b = 0;
  run([&] {
    WaitGroup group;
    for (int who = 0; who < 8; ++who) {
      group.go([&, who] {
        for (int i = 0; i < scaled(2'000); ++i) {
          if (who < 2) {
            while (!mutex.lock(30us)) {
            }
            ++a, yield(), ++b;
            mutex.unlock();
          } else {
            const std::shared_lock held(mutex);
            EXPECT_EQ(a, b);
          }
        }
      });
    }
    group.wait();
  });
  EXPECT_EQ(b, 2 * scaled(2'000));
}

TEST_P(Sync, ACondPassesATurnRoundARing) {
  Mutex mutex;
  Cond changed;
  int turn = 0;
  run([&] {
    WaitGroup group;
    for (int me = 0; me < 5; ++me) {
      group.go([&, me] {
        for (int i = 0; i < 200; ++i) {
          std::unique_lock held(mutex);
          changed.wait(held, [&] { return turn % 5 == me; });
          ++turn;
          changed.notifyAll();
        }
      });
    }
    group.wait();
  });
  EXPECT_EQ(turn, 1000);
}

TEST(Order, CondAndSemaphoreServeTheLongestWaiter) {
  std::string order;
  runToEnd(kInOrder, [&] {
    Mutex mutex;
    Cond cond;
    Semaphore permits(0);
    for (const char who : {'a', 'b', 'c'}) {
      go([&, who] {
        std::unique_lock held(mutex);
        cond.wait(held), held.unlock(), order += who;
        permits.acquire(), order += who;
      });
      yield();
    }
    for (int i = 0; i < 3; ++i) cond.notifyOne(), yield(), order += '.';
    permits.release(2);
    EXPECT_FALSE(permits.tryAcquire());
    yield(), order += '.';
    permits.release(2), yield();
    EXPECT_TRUE(permits.tryAcquire());
  });
  EXPECT_EQ(order, "a.b.c.ab.c");
}

TEST_P(Sync, OnceHoldsBackLateCallersAndCountsAThrow) {
  Once once, failing;
  int calls = 0;
  run([&] {
    WaitGroup group;
    for (int i = 0; i < 20; ++i) {
      group.go([&] {
        once.call([&] { sleep(1ms), ++calls; });
        EXPECT_EQ(calls, 1);
      });
    }
    group.wait();
  });
  EXPECT_THROW(failing.call([] { throw 1; }), int);
  failing.call([] { FAIL(); });
}

TEST_P(Sync, AWaitGroupMayBeDestroyedAsSoonAsItsWaitReturns) {
  run([] {
    for (int i = 0; i < scaled(5'000); ++i) {
      const auto group = std::make_unique<WaitGroup>();
      const auto capture = std::make_shared<int>();
      group->go([capture] {});
      group->go([capture, big = std::array<char, 4096>()] { EXPECT_EQ(big.back(), 0); });
      group->wait();
      ASSERT_EQ(capture.use_count(), 1);
    }
  });
}

TEST_P(Sync, EveryWaitEndsOnItsDeadlineOrAStop) {
  run([] {
    Mutex mutex, free;
    RwMutex rw;
    Cond cond;
    Semaphore semaphore(0);
    WaitGroup busy;
    const Chan<int> in, out;
    mutex.lock(), rw.lock(), busy.add(1);
    const std::function<std::error_code(const Deadline&)> waits[] = {
        [&](auto& by) { return mutex.lock(by).error(); },
        [&](auto& by) { return rw.lock(by).error(); },
        [&](auto& by) { return rw.lock_shared(by).error(); },
        [&](auto& by) { return semaphore.acquire(by).error(); },
        [&](auto& by) { return busy.wait(by).error(); },
        [&](auto& by) { return in.recv(by).error(); },
        [&](auto& by) { return out.send(1, by).error(); },
        [&](auto& by) {
          std::unique_lock held(free);
          return cond.wait(held, by).error();
        }};
    for (const auto& wait : waits) {
      EXPECT_EQ(wait(200us), std::errc::timed_out);
      EXPECT_EQ(blocking([&] { return wait(200us); }), std::errc::timed_out);
      auto parked = async([&](std::stop_token stop) { return wait({1h, std::move(stop)}); });
      auto blocked =
          async([&](std::stop_token stop) { return blocking([&] { return wait(stop); }); });
      sleep(200us);
      parked.requestStop(), blocked.requestStop();
      EXPECT_EQ(parked.get(), std::errc::operation_canceled);
      EXPECT_EQ(blocked.get(), std::errc::operation_canceled);
    }
    mutex.unlock();
    EXPECT_TRUE(mutex.try_lock());
  });
}

TEST_P(Sync, ATaskGivesItsResultOrItsException) {
  run([] {
    EXPECT_EQ(*async([] { return std::make_unique<int>(42); }).get(), 42);
    Task<void> failing = async([] { sleep(100us), throw std::range_error("x"); });
    EXPECT_THROW(failing.get(), std::range_error);
    EXPECT_THROW(failing.get(), std::logic_error);

    bool stopped = false;
    {
      const auto task = async([&](std::stop_token stop) { stopped = !sleep(std::move(stop)); });
    }
    EXPECT_TRUE(stopped);
  });
}

TEST(SyncDeathTest, MisuseIsNamed) {
  EXPECT_DEATH(Mutex().unlock(), "unlock of an unlocked Mutex");
  EXPECT_DEATH(RwMutex().unlock(), "no writer holds");
  EXPECT_DEATH(RwMutex().unlock_shared(), "no reader holds");
  EXPECT_DEATH(WaitGroup().done(), "negative WaitGroup count");
  EXPECT_DEATH(Semaphore(-1), "negative Semaphore count");
  EXPECT_DEATH(go([] {}), "started outside gort::run");
  EXPECT_DEATH(Timer(1s), "started outside gort::run");
  EXPECT_DEATH(lockOsThread(), "outside a goroutine");
  EXPECT_DEATH(setProcs(1), "outside gort::run");
}

}  // namespace
}  // namespace gort::test
