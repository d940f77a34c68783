// [wake-or-see] No G is left waiting beside an idle P. Each G here keeps its P once it has one, and
// there is a P for each, so a lost wake-up leaves an M asleep for ever.
// Mirrors: sched/idle.cc, findRunnable and queueFromOutside. The rings are the shipped ones.
#include <array>
#include <utility>

#include "core/run_queue.h"
#include "model/shared.h"

namespace gort::model {
namespace {

/// Any idle P is as good as another, so M number n uses ring number n.
template <int kProcs>
class Scheduler : public Model {
 protected:
  // From a goroutine: launch() or ready().
  void go(int m) {
    rings_[m].push(1, [](int) { require(false, "the ring spilled"); });
    wakeP();
  }

  void queueFromOutside() {
    const Locked held(lock_);
    global_.set(global_.get() + 1);
    if (idlePs_.get() == 0) return;
    fullFence();
    if (spinners_.load() == 0) startM();
  }

  void handoffP(int m) {
    const Locked held(lock_);
    releaseP(m);
    ms_[m].released = true;
    fullFence();
    if (anyWork() || polling_.load() == 0) startM();
  }

  /// Returns once the M has a G.
  void findRunnable(int m) {
    for (;;) {
      if (!ms_[m].hasP) stopM(m);
      if (rings_[m].pop() != 0 || takeGlobal()) {
        if (ms_[m].spinning) stopSpinning(m);
        return;
      }
      if (!stealFromPeers(m)) idleUntilWork(m);
    }
  }

  /// For setting the scene.
  void beginAsleep(int m) {
    releaseP(m);
    ms_[m].idle = true;
    ms_[m].beginsAsleep = true;
  }

 private:
  struct M {
    bool hasP = true;  // its own
    bool spinning = false;
    bool idle = false;
    bool beginsAsleep = false;
    bool released = false;  // its ring is that of an idle P
    Note note;
  };

  void wakeP() {
    fullFence();
    if (idlePs_.get() == 0 || spinners_.load(std::memory_order_relaxed) != 0) return;
    const Locked held(lock_);
    if (spinners_.load() == 0) startM();
  }

  void startM() {
    if (idlePs_.get() == 0) return;
    for (int m = 0; m < kProcs; ++m) {
      if (!ms_[m].idle) continue;
      ms_[m].idle = false;
      shortOfM_.set(false);
      startSpinning(m);
      takeIdleP();
      return ms_[m].note.post();
    }
    shortOfM_.set(true);
    fullFence();
    if (polling_.load() != 0) {
      if (does("interrupting the poller")) poller_.post();
      return;
    }
    for (int m = 0; m < kProcs; ++m) {
      if (!ms_[m].released) continue;
      while (rings_[m].pop() != 0) global_.set(global_.get() + 1);  // moveWorkToGlobal
    }
  }

  void stopM(int m) {
    if (!std::exchange(ms_[m].beginsAsleep, false)) {
      const Locked held(lock_);
      if (shortOfM_.get()) {
        shortOfM_.set(false);
        if (acquireIdleP(m)) return startSpinning(m);
      }
      ms_[m].idle = true;
    }
    ms_[m].note.wait();
    ms_[m].hasP = true;
  }

  void releaseP(int m) {
    ms_[m].hasP = false;
    idlePs_.set(idlePs_.get() + 1);
  }

  bool takeIdleP() {
    const int idle = idlePs_.get();
    if (idle > 0) idlePs_.set(idle - 1);
    return idle > 0;
  }

  bool acquireIdleP(int m) { return ms_[m].hasP = takeIdleP(); }

  void startSpinning(int m) {
    ms_[m].spinning = true;
    spinners_.fetch_add(1);
  }

  void stopSpinning(int m) {
    ms_[m].spinning = false;
    spinners_.fetch_sub(1);
    if (does("a spinner's successor")) wakeP();
  }

  bool takeGlobal() {
    if (global_.get() == 0) return false;
    const Locked held(lock_);
    const int size = global_.get();
    if (size > 0) global_.set(size - 1);
    return size > 0;
  }

  bool stealFromPeers(int m) {
    if (!ms_[m].spinning) {
      if (2 * spinners_.load(std::memory_order_relaxed) >= kProcs - idlePs_.get()) return false;
      startSpinning(m);
    }
    for (int victim = 0; victim < kProcs; ++victim) {
      if (victim != m && rings_[m].stealHalf(rings_[victim]) > 0) return true;
    }
    return false;
  }

  bool anyWork() const {
    bool any = global_.get() != 0;
    for (const auto& ring : rings_) any = any || !ring.empty();
    return any;
  }

  void idleUntilWork(int m) {
    {
      const Locked held(lock_);
      if (global_.get() != 0) return;
      releaseP(m);
    }
    const bool wasSpinning = std::exchange(ms_[m].spinning, false);
    if (wasSpinning) spinners_.fetch_sub(1);
    fullFence();
    if (does("the last check") && (wasSpinning || spinners_.load() == 0) && anyWork()) {
      const Locked held(lock_);
      if (acquireIdleP(m)) return startSpinning(m);
    }
    int nobody = 0;
    if (polling_.compare_exchange_strong(nobody, 1)) waitInPoller(m);
  }

  void waitInPoller(int m) {
    fullFence();
    if (!(does("the poller's check for a shortage") && shortOfM_.get())) poller_.wait();
    polling_.store(0);
    const Locked held(lock_);
    shortOfM_.set(false);
    if (acquireIdleP(m)) startSpinning(m);
  }

  Lock lock_;
  Relaxed<int> global_;
  Relaxed<int> idlePs_;
  Atomic<int> spinners_;
  Relaxed<bool> shortOfM_;
  Atomic<int> polling_;  // pollUntil
  Note poller_;
  std::array<M, kProcs> ms_;
  std::array<detail::RunQueue<int, 4, ModelSync>, kProcs> rings_;
};

/// One M starts a G while the other runs out of work.
class Retiring : public Scheduler<2> {
  void thread(int m) override { m == 0 ? go(m) : findRunnable(m); }
};

/// One M starts two Gs, while one more runs out of work and a third sleeps.
class Burst : public Scheduler<3> {
 public:
  Burst() { beginAsleep(2); }

 private:
  void thread(int m) override {
    if (m != 0) return findRunnable(m);
    go(m);
    go(m);
  }
};

/// A plain thread starts a G while the only M runs out of work.
class Outside : public Scheduler<1> {
  void thread(int m) override { m == 0 ? findRunnable(m) : queueFromOutside(); }
};

/// One M starts a G and blocks, while the only other runs out of work.
class HandOff : public Scheduler<2> {
  void thread(int m) override {
    if (m != 0) return findRunnable(m);
    go(m);
    handoffP(m);
  }
};

const Register<HandOff> kHandOff("wake_up/handoff",
                                 {.threads = 2, .preemptions = 3, .samples = 10'000},
                                 {omit("interrupting the poller"),
                                  omit("the poller's check for a shortage")});

const Register<Retiring> kRetiring("wake_up/retiring",
                                   {.threads = 2, .preemptions = 4, .samples = 10'000},
                                   {relax("wakeP", Op::kFence), relax("idleUntilWork", Op::kFence),
                                    omit("the last check")});

const Register<Burst> kBurst("wake_up/burst", {.threads = 3, .preemptions = 1, .samples = 30'000},
                             {omit("a spinner's successor")});

const Register<Outside> kOutside("wake_up/outside",
                                 {.threads = 2, .preemptions = 4, .samples = 10'000},
                                 {relax("queueFromOutside", Op::kFence),
                                  omit("the poller's check for a shortage"),
                                  relax("startM", Op::kFence), relax("waitInPoller", Op::kFence)});

}  // namespace
}  // namespace gort::model
