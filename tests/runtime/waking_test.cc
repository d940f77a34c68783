// Wake-ups that are put off, and threads that wait for a core.
#include <gort/internal/section.h>
#include <sched.h>
#include <sys/resource.h>

#include <thread>

#include "sched/queues.h"
#include "sched/world.h"
#include "support/runtime_test.h"

namespace gort::test {
namespace {

/// Whether an M is sent for, with so many Gs queued on the busy one of two Ps.
bool wakesAnotherP(bool mayPutOff, int queued, detail::Nanos usualRun) {
  using namespace detail;
  std::vector<G> gs(queued);
  const auto sched = std::make_unique<Sched>(Options{});
  resize(*sched, 2);
  P& p = *[&] {
    const SchedLock lock(*sched);
    sched->threads.setShort(false);
    return sched->procs.takeIdle(nullptr);
  }();
  M m(*sched, 0);
  p.m = &m;
  p.usualRun = usualRun;
  sched->mayPutOffWakes = mayPutOff;
  for (G& g : gs) queueLocal(*sched, p, g);
  wakeOtherPIfWorthIt(*sched, p);
  EXPECT_NE(p.history.wakePutOff, sched->threads.areShort());
  return sched->threads.areShort();  // there is no M to send
}

TEST(Waking, UnderHeavyTrafficOnlyEnoughWorkWakesAnotherP) {
  using detail::kWorthAWakeUp;
  EXPECT_FALSE(wakesAnotherP(true, 9, kWorthAWakeUp / 10));
  EXPECT_TRUE(wakesAnotherP(true, 10, kWorthAWakeUp / 10));
  EXPECT_TRUE(wakesAnotherP(true, 1, kWorthAWakeUp));
  EXPECT_TRUE(wakesAnotherP(false, 1, 0));
}

TEST(Waking, OneLongRunIsEnoughToExpectMoreAndIsSoonForgotten) {
  using namespace detail;
  Nanos usual = usualRunAfter(0, 2 * kWorthAWakeUp);
  EXPECT_TRUE(isWorthAWakeUp(1, usual));
  for (int run = 0; run < 50; ++run) usual = usualRunAfter(usual, kMicro);
  EXPECT_FALSE(isWorthAWakeUp(64, usual));
}

void yieldUntilWakesArePutOff() {
  while (!detail::currentG()->sched->mayPutOffWakes) yield();
}

// Nothing can stop the parent, so the child needs the P that it has not woken.
TEST(Waking, AGoroutineIsNotLeftBehindAParentThatGoesOnComputing) {
  std::array<std::atomic<bool>, 5> rounds{};
  const Stats stats = runToEnd({.procs = 2, .preempt = Preempt::kOff, .handoff = false}, [&] {
    for (std::atomic<bool>& ran : rounds) {
      yieldUntilWakesArePutOff();
      go([&ran] { ran = true; });
      spinUntil(ran);
    }
  });
  EXPECT_GE(stats.steals, rounds.size());
}

TEST(Waking, ALongRunWithWorkBehindItEndsThePuttingOff) {
  runToEnd({.procs = 2, .preempt = Preempt::kOff, .handoff = false}, [] {
    yieldUntilWakesArePutOff();
    std::atomic<bool> stop = false;
    WaitGroup group;
    for (int i = 0; i < 2; ++i) group.go([&] { spinUntil(stop); });
    while (detail::currentG()->sched->mayPutOffWakes) {
    }
    stop = true;
    group.wait();
  });
}

TEST(Waking, UnderUnbrokenWorkAGoroutineWhoseThreadWaitsForACoreIsNotPreempted) {
  std::atomic<bool> done = false;
  std::thread rival;
  runToEnd({.procs = 1, .firstSlice = 1ms}, [&] {
    cpu_set_t core{};
    CPU_SET(::sched_getcpu(), &core);
    ASSERT_EQ(::sched_setaffinity(0, sizeof core, &core), 0);
    std::atomic<bool> begin = false;
    rival = std::thread([&] { begin.wait(false), spinUntil(done); });
    const Timer timed(24h);
    detail::Sched& sched = *detail::currentG()->sched;
    for (const auto from = sched.totals.sysmonChecks.get();
         sched.totals.sysmonChecks < from + 20 || !sched.mayPutOffWakes; yield()) {
      const detail::Section section(detail::MayMove::kNo);
      sched.alarm.ringNow();
    }
    begin = true;
    begin.notify_one();
    ASSERT_EQ(::setpriority(PRIO_PROCESS, threadId(), 19), 0);
    go([&] { done = true; });
    const UsageMeter meter;
    for (const auto until = Clock::now() + 30ms; Clock::now() < until;) ::sched_yield();
    // A kernel that ignores the yields makes it a true hog.
    EXPECT_TRUE(!done || meter.cpuTime() > 500us);
  });
  rival.join();
}

}  // namespace
}  // namespace gort::test
