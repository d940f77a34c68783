// One P passes between two Ms, by retake, by hold and on the return from blocking(). Only its owner
// touches it, each owner sees what the last one wrote, and both Gs finish.
// Mirrors: sched/syscall.cc, sched/step_aside.cc and sched/idle.cc. The ownership word
// is the shipped one.
#include <array>
#include <utility>

#include "model/ownership.h"

namespace gort::model {
namespace {

/// M 0 begins with the P, in the first G's own code. M 1 is idle, and a second G is queued.
class Scheduler : public Model {
 public:
  Scheduler() {
    ms_[0].hasP.set(true);
    ms_[0].ownership.leaveRuntime(Mode::kUser);
    ms_[1].idle = true;
    enqueue(kSecondG);
  }

 protected:
  enum class MayMove : bool { kNo, kYes };

  // Each returns false if its G has been queued, and its M is free.
  virtual bool firstG(int m) = 0;
  virtual bool secondG(int m) { return enterRuntime(m, MayMove::kYes); }
  virtual void sysmon() {
    check();
    check();
  }

  bool enterRuntime(int m, MayMove mayMove) {
    if (!ms_[m].ownership.enterRuntime() && !regainP(m, mayMove)) return false;
    touchP(m);
    return true;
  }

  void leaveRuntime(int m, Mode mode) {
    touchP(m);
    ms_[m].ownership.leaveRuntime(mode);
  }

  void hold(int m) {
    {
      const Locked held(lock_);
      if (!ms_[1 - m].idle && !isQueued(1 - m)) return;
      enqueue(m);
      releaseP(m);
      if (does("starting an M in hold")) startM();
    }
    awaitP(m);
  }

  // Sysmon::sample and retake, at their most eager.
  void check() {
    const int m = owner_.get();
    if (m == kNobody) return;
    const Ownership::Seen seen = ms_[m].ownership.sample();
    if (!ms_[m].hasP.get() || (seen.mode() != Mode::kUser && seen.mode() != Mode::kSyscall)) return;
    const bool locked = does("taking under the lock");
    if (!locked && !ms_[m].ownership.take(seen)) return;
    const Locked held(lock_);
    if (locked && !ms_[m].ownership.take(seen)) return;
    releaseP(m);  // handoffP
    startM();
  }

 private:
  // In the queue, a held G is the number of its M.
  static constexpr int kNobody = -1, kSecondG = 2, kMovedG = 3;

  struct M {
    Ownership ownership;
    Relaxed<bool> hasP;
    Plain<bool> nextP;
    Note note;
    bool idle = false;
  };

  void thread(int index) final {
    if (index == 2) return sysmon();
    if (index == 0 && firstG(0)) retireG();
    if (index == 0 || awaitP(1)) schedule(index);
  }

  void schedule(int m) {
    while (ms_[m].hasP.get() || stopM(m)) {
      touchP(m);
      const int g = takeGlobalOrReleaseP(m);
      if (g == kSecondG) {
        leaveRuntime(m, Mode::kUser);
        if (secondG(m)) retireG();
      } else if (g == kMovedG) {
        retireG();
      } else if (g != kNobody) {
        const Locked held(lock_);  // passP
        ms_[m].hasP.set(false);
        giveP(g);
      }
    }
  }

  int takeGlobalOrReleaseP(int m) {
    const Locked held(lock_);
    if (queue_[0] == kNobody) releaseP(m);
    return std::exchange(queue_[0], std::exchange(queue_[1], kNobody));
  }

  // The last G ends the run, as Housekeeper::dismissMs does.
  void retireG() {
    if (--liveGs_ > 0) return;
    const Locked held(lock_);
    over_ = true;
    for (M& m : ms_) {
      if (std::exchange(m.idle, false)) m.note.post();
    }
  }

  bool regainP(int m, MayMove mayMove) {
    {
      const Locked held(lock_);
      if (acquireIdleP(m)) return true;
      if (mayMove == MayMove::kNo) enqueue(m);
    }
    require(!ms_[m].hasP.get(), "an M kept a P that had been taken");
    if (mayMove == MayMove::kNo) return awaitP(m);
    const Locked held(lock_);  // queueWithoutP
    enqueue(kMovedG);
    if (does("trying again for an idle P")) acquireIdleP(m);
    return false;
  }

  bool stopM(int m) {
    {
      const Locked held(lock_);
      if (over_) return false;
      if (std::exchange(shortOfM_, false) && acquireIdleP(m)) return true;
      ms_[m].idle = true;
    }
    return awaitP(m);
  }

  void startM() {
    for (int m = 0; m < 2; ++m) {
      if (!std::exchange(ms_[m].idle, false)) continue;
      shortOfM_ = false;
      return giveP(m);
    }
    shortOfM_ = true;
    for (int m = 0; m < 2; ++m) {
      if (!isQueued(m) || !does("resumeHeldG")) continue;
      queue_ = {queue_[queue_[0] == m ? 1 : 0], kNobody};
      return giveP(m);
    }
  }

  void releaseP(int m) {
    require(owner_.get() == m, "released by an M that does not own it");
    ms_[m].hasP.set(false);
    owner_.set(kNobody);
  }

  bool acquireIdleP(int m) {
    if (owner_.get() != kNobody) return false;
    owner_.set(m);
    ms_[m].hasP.set(true);
    return true;
  }

  void giveP(int m) {
    owner_.set(m);
    ms_[m].nextP.set(true);
    ms_[m].note.post();
  }

  bool awaitP(int m) {
    ms_[m].note.wait();
    const bool handed = ms_[m].nextP.get();
    ms_[m].nextP.set(false);
    ms_[m].hasP.set(handed);
    return handed;
  }

  void touchP(int m) {
    plainFields_.set(m);
    require(owner_.get() == m, "touched by an M that does not own it");
  }

  void enqueue(int g) { queue_[queue_[0] == kNobody ? 0 : 1] = g; }
  bool isQueued(int g) const { return queue_[0] == g || queue_[1] == g; }

  Relaxed<int> owner_{0};  // P::m
  Plain<int> plainFields_;
  std::array<M, 2> ms_;
  int liveGs_ = 2;

  Lock lock_;
  std::array<int, 2> queue_{kNobody, kNobody};
  bool shortOfM_ = false;
  bool over_ = false;
};

/// sysmon takes the P as its G comes back from blocking().
class Syscall : public Scheduler {
  bool firstG(int m) override {
    if (!enterRuntime(m, MayMove::kYes)) return false;
    leaveRuntime(m, Mode::kSyscall);
    return enterRuntime(m, MayMove::kYes);
  }
};

/// sysmon takes the P as its G is being held.
class Hold : public Scheduler {
 protected:
  // servePreempt, from the signal handler.
  void preempted(int m) {
    enterRuntime(m, MayMove::kNo);
    hold(m);
    leaveRuntime(m, Mode::kUser);
  }

 private:
  bool firstG(int m) override {
    preempted(m);
    return enterRuntime(m, MayMove::kYes);
  }
};

/// The held G owns a std::mutex, and the other blocks on it with the last thread.
class ThreadCap : public Hold {
  bool firstG(int m) override {
    preempted(m);
    unlocked_.post();
    return enterRuntime(m, MayMove::kYes);
  }

  bool secondG(int m) override {
    blocked_.post();
    unlocked_.wait();
    return enterRuntime(m, MayMove::kNo);
  }

  void sysmon() override {
    blocked_.wait();
    check();
    check();
  }

  Note blocked_;
  Note unlocked_;
};

const Register<Syscall> kSyscall("hand_over/syscall",
                                 {.threads = 3, .preemptions = 2, .samples = 20'000},
                                 {split("take"), split("enterRuntime"),
                                  relax("leaveRuntime", Op::kStore), omit("taking under the lock"),
                                  omit("trying again for an idle P")});

const Register<Hold> kHold("hand_over/hold", {.threads = 3, .preemptions = 2, .samples = 20'000},
                           {split("take"), split("enterRuntime"), omit("starting an M in hold")});

const Register<ThreadCap> kThreadCap("hand_over/thread_cap",
                                     {.threads = 3, .preemptions = 2, .samples = 20'000},
                                     {omit("resumeHeldG")});

}  // namespace
}  // namespace gort::model
