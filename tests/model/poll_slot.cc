// The shipped PollSlot, with the code of PollDesc around it: a reader is woken by an event, a close
// or its deadline, whenever that comes, and is woken once.
#include "poll_slot.h"

#include "model/shared.h"

namespace gort::model {
namespace {

class Side : public Model {
 protected:
  struct G {
    Plain<int> context;
    Note runnable;
    bool parked = false;
  };
  using Slot = net::detail::PollSlot<G, Atomic<std::uintptr_t>>;

  // The head of the loop in PollDesc::waitAsGoroutine.
  bool takeEvent() { return slot_.flagged() && (slot_.take() & Slot::kEvent) != 0; }

  // park(), with waitAsGoroutine's commit.
  void park() {
    g_.context.set(1);
    g_.parked = true;
    if (slot_.tryPark(g_)) {
      g_.runnable.wait();
    } else {
      g_.parked = false;
    }
  }

  void notify(Slot::Flag flag) {
    G* g = slot_.notify(flag);
    if (g == nullptr) return;
    require(g == &g_ && g->parked, "woke a G that was not parked");
    g->parked = false;
    g->context.get();
    g->runnable.post();
  }

 private:
  Slot slot_;
  G g_;
};

/// The peer sends a byte, then a byte and its end. The reader waits first after a short read.
class Events : public Side {
  void thread(int index) override { index == 0 ? readToEnd() : onEvents(); }

  // Conn::read, over and over.
  void readToEnd() {
    for (bool drained = false;;) {
      if (drained && !(does("checking hangUps_") && hangUps_.get())) {
        while (!takeEvent()) park();
      }
      step();  // recv
      if (unread_ == 0 && ended_) return;
      unread_ = 0;
      drained = true;
    }
  }

  // The kernel, and PollDesc::onEvent.
  void onEvents() {
    ++unread_;
    notify(Slot::kEvent);
    step();
    ++unread_;
    ended_ = true;
    hangUps_.set(true);
    notify(Slot::kEvent);
  }

  Relaxed<bool> hangUps_;
  int unread_ = 0;
  bool ended_ = false;
};

/// Events and a close race to wake a reader that reads until it is cancelled.
class Close : public Side {
  void thread(int index) override {
    if (index == 0) return waitAsGoroutine();
    if (index == 1) return notify(Slot::kEvent);
    closed_.exchange(true);  // PollDesc::close
    if (does("the poke")) notify(Slot::kPoke);
  }

  void waitAsGoroutine() {
    for (;;) {
      const bool event = takeEvent();
      if (closed_.load()) return;
      if (!event) park();
    }
  }

  Atomic<bool> closed_;
};

/// The timer of an earlier wait fires while a wait with a later deadline is relying on it.
class Deadline : public Side {
  static constexpr int kOld = 1, kNew = 2;

  void thread(int index) override {
    if (index == 0) return waitAsGoroutine();
    fire();
    started_.wait();
    fire();
  }

  void waitAsGoroutine() {
    for (takeEvent(); ensureTimer(kNew); takeEvent()) park();
  }

  // Side::ensureTimer
  bool ensureTimer(int at) {
    const int armed = timerAt_.get();
    if (armed != 0 && armed <= at && pending_.load(std::memory_order_acquire)) return true;
    if (now_ >= at) {
      started_.post();
      return false;
    }
    { const Locked stop(timers_); }
    timerAt_.set(at);
    const Locked start(timers_);
    pending_.store(true, std::memory_order_release);
    started_.post();
    return true;
  }

  // Timers::fire and Side::onTimer
  void fire() {
    const Locked held(timers_);
    ++now_;
    if (does("clearing timerAt")) timerAt_.set(0);
    notify(Slot::kPoke);
    pending_.store(false, std::memory_order_release);
  }

  Lock timers_;
  Relaxed<int> timerAt_{kOld};
  Atomic<bool> pending_{true};
  Note started_;
  int now_ = 0;
};

const Register<Events> kEvents("poll_slot/events",
                               {.threads = 2, .preemptions = 5, .samples = 10'000},
                               {relax("tryPark", Op::kUpdate), relax("notify", Op::kUpdate),
                                relax("take", Op::kUpdate), split("tryPark"), split("notify"),
                                omit("checking hangUps_")});

const Register<Close> kClose("poll_slot/close", {.threads = 3, .preemptions = 3, .samples = 10'000},
                             {split("notify"), omit("the poke")});

const Register<Deadline> kDeadline("poll_slot/deadline",
                                   {.threads = 2, .preemptions = 4, .samples = 10'000},
                                   {relax("take", Op::kUpdate), omit("clearing timerAt")});

}  // namespace
}  // namespace gort::model
