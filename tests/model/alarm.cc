// [alarm-or-see] sysmon does not doze while a G computes and another waits for its P. It stops once
// it has seen that, so a missed alarm leaves it asleep for ever. Time is left out: the alarm is
// either set or not.
// Mirrors: core/alarm.cc and Sysmon::check. The ownership word is the shipped one.
#include "model/ownership.h"

namespace gort::model {
namespace {

class Alarm {
 public:
  void noteChange() {
    if (!dozing_.get()) return;
    const Locked held(lock_);  // set()
    dozing_.set(false);
    arm();
  }

  void notify() {
    {
      const Locked held(lock_);
      if (!dozing_.get()) return;
    }
    const Locked held(lock_);  // ringNow()
    arm();
  }

  void beginLook() {
    {
      const Locked held(lock_);
      if (does("dozing before the check")) dozing_.set(true);
      armed_ = false;
    }
    fullFence();
  }

  void endLook(bool ticking) {
    const Locked held(lock_);
    if (ticking) dozing_.set(false);
    if (!does("dozing before the check")) dozing_.set(!ticking);
    if (ticking || (armed_ && does("keeping an alarm set meanwhile"))) return arm();
    timer_.tryWait();  // setting a timerfd clears its expiry
  }

  void sleep() { timer_.wait(); }

 private:
  void arm() {
    armed_ = true;
    timer_.post();
  }

  Lock lock_;
  Relaxed<bool> dozing_;
  bool armed_ = false;
  Note timer_;
};

class Watched : public Model {
 protected:
  virtual void change() = 0;

  Alarm alarm_;
  Ownership ownership_;
  Relaxed<bool> busy_;  // P::m
  Relaxed<bool> work_;

 private:
  void thread(int index) final { index == 0 ? sysmon() : change(); }

  void sysmon() {
    for (;; alarm_.sleep()) {
      alarm_.beginLook();
      const bool busy = busy_.get();
      const Mode mode = ownership_.sample().mode();
      if (busy && mode == Mode::kUser && work_.get()) return;
      const bool ticking = busy && mode == Mode::kRuntime && does("ticking beside the runtime");
      alarm_.endLook(ticking);
      if (ticking) backOff();
    }
  }
};

class Computing : public Watched {
 public:
  Computing() {
    busy_.set(true);
    ownership_.leaveRuntime(Mode::kUser);
  }
};

/// The G starts another, and computes on.
class Spawn : public Computing {
  void change() override {
    crossIn(ownership_);
    work_.set(true);
    alarm_.noteChange();
    ownership_.leaveRuntime(Mode::kUser);
  }
};

/// A plain thread starts a G.
class Outside : public Computing {
  void change() override {
    work_.set(true);
    alarm_.notify();
  }
};

/// An M takes an idle P that has two Gs, and runs the first.
class IdleP : public Watched {
 public:
  IdleP() { work_.set(true); }

 private:
  void change() override {
    const bool inOrder = does("owning the P before its slice");
    if (inOrder) acquireIdleP();
    alarm_.noteChange();  // beginSlice
    if (!inOrder) acquireIdleP();
    ownership_.leaveRuntime(Mode::kUser);
  }

  void acquireIdleP() {
    busy_.set(true);
    fullFence();  // the lock, and fenceAfterAtomic()
  }
};

const Register<Spawn> kSpawn("alarm/spawn", {.threads = 2, .preemptions = 4, .samples = 10'000},
                             {relax("beginLook", Op::kFence), relax("crossIn", Op::kFence),
                              omit("dozing before the check"), omit("ticking beside the runtime"),
                              omit("keeping an alarm set meanwhile")});

const Register<Outside> kOutside("alarm/outside",
                                 {.threads = 2, .preemptions = 4, .samples = 10'000},
                                 {omit("dozing before the check"),
                                  omit("keeping an alarm set meanwhile")});

const Register<IdleP> kIdleP("alarm/idle_p", {.threads = 2, .preemptions = 4, .samples = 10'000},
                             {relax("acquireIdleP", Op::kFence),
                              omit("owning the P before its slice")});

}  // namespace
}  // namespace gort::model
