// The M that waits in the poller never sleeps past a timer [timer-or-see], nor through an interrupt
// [interrupt-or-see]. Time stands still here, so either fault leaves it asleep for ever.
// Mirrors: sched/idle.cc, core/netpoll.h and netpoll/src/epoll_poller.cc.
#include "model/shared.h"

namespace gort::model {
namespace {

/// EpollPoller, with no event but its bell.
class Poller {
 public:
  void interrupt() {
    if (!interrupted_.exchange(true) && waiting_.load()) bell_.post();
  }

  // poll(), for a time.
  void wait() {
    waiting_.store(true);
    if (!does("reading interrupted_") || !interrupted_.load()) bell_.wait();
    waiting_.store(false, std::memory_order_relaxed);
    if (interrupted_.load(std::memory_order_relaxed)) interrupted_.exchange(false);
  }

  // poll(0)
  void pollNow() {
    if (bell_.tryWait() && does("ringing again") && waiting_.load()) bell_.post();
  }

 private:
  Atomic<bool> waiting_;
  Atomic<bool> interrupted_;
  Note bell_;
};

/// Two pieces of news are each followed by an interrupt, while another thread polls.
class Interrupt : public Model {
  void thread(int index) override {
    if (index == 0) {
      while (news_.get() < 2) poller_.wait();
    } else if (index == 1) {
      for (int i = 1; i <= 2; ++i) {
        news_.set(i);
        poller_.interrupt();
      }
    } else {
      poller_.pollNow();
    }
  }

  Poller poller_;
  Relaxed<int> news_;
};

/// A goroutine sets a timer that is due at once, ahead of a later one, while an M falls idle.
class Timer : public Model {
  static constexpr int kDue = 1, kLater = 2, kNever = 3;

  void thread(int index) override {
    if (index == 0) {
      while (!waitInPoller()) {
      }
    } else {
      firstTimer_.set(kDue);  // Timers::add
      wakeBy(kDue);
    }
  }

  // With the end of idleUntilWork. Returns true if it came back for the timer.
  bool waitInPoller() {
    int none = 0;
    pollUntil_.compare_exchange_strong(none, does("claiming with kNever") ? kNever : kDue);
    fullFence();
    const int until = firstTimer_.get();
    pollUntil_.store(until);
    if (until != kDue) poller_.wait();
    pollUntil_.store(0);
    return until == kDue;
  }

  void wakeBy(int when) {
    fullFence();
    if (when < pollUntil_.load(std::memory_order_relaxed)) poller_.interrupt();
  }

  Poller poller_;
  Relaxed<int> firstTimer_{kLater};
  Atomic<int> pollUntil_;
};

const Register<Interrupt> kInterrupt("poller_wait/interrupt",
                                     {.threads = 3, .preemptions = 3, .samples = 10'000},
                                     {relax("wait", Op::kStore), relax("wait", Op::kLoad),
                                      relax("wait", Op::kUpdate), relax("interrupt", Op::kUpdate),
                                      relax("interrupt", Op::kLoad), omit("reading interrupted_"),
                                      omit("ringing again")});

const Register<Timer> kTimer("poller_wait/timer",
                             {.threads = 2, .preemptions = 5, .samples = 10'000},
                             {relax("waitInPoller", Op::kFence), relax("wakeBy", Op::kFence),
                              omit("claiming with kNever")});

}  // namespace
}  // namespace gort::model
