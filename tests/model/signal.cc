// [signal-or-see] No signal of sysmon's reaches a thread inside blocking().
// Mirrors: core/stop_request.h and enterSyscall. The ownership word is the shipped one.
#include "model/ownership.h"

namespace gort::model {
namespace {

enum class Signal { kNone, kSending, kSent };

/// A goroutine calls blocking() twice, and sysmon tries twice to preempt it.
class Blocking : public Model {
 public:
  Blocking() { ownership_.leaveRuntime(Mode::kUser); }

 private:
  void thread(int index) override {
    for (int round = 0; round < 2; ++round) {
      if (index == 0) {
        blocking();
      } else if (const Ownership::Seen seen = ownership_.sample(); seen.mode() == Mode::kUser) {
        signal(seen);
      }
    }
  }

  void blocking() {
    crossIn(ownership_);
    if (signal_.load() != Signal::kNone) flushSignal();
    ownership_.leaveRuntime(Mode::kSyscall);
    step();
    require(!pending_, "a signal interrupted blocking()");
    crossIn(ownership_);
    ownership_.leaveRuntime(Mode::kUser);
  }

  void flushSignal() {
    for (;; backOff()) {
      Signal seen = Signal::kSent;
      if (signal_.compare_exchange_strong(seen, Signal::kNone)) break;
      if (seen == Signal::kNone) return;
      if (!does("waiting for the sender")) break;
    }
    if (does("the empty system call")) pending_ = false;
  }

  void signal(Ownership::Seen seen) {
    const Signal before = signal_.exchange(Signal::kSending);
    fullFence();
    if (does("the second sample") && ownership_.sample() != seen) {
      return signal_.store(does("remembering an earlier signal") ? before : Signal::kNone);
    }
    step();
    pending_ = true;  // tgkill
    signal_.store(Signal::kSent);
  }

  Ownership ownership_;
  Atomic<Signal> signal_;
  bool pending_ = false;
};

const Register<Blocking> kBlocking("signal/blocking",
                                   {.threads = 2, .preemptions = 4, .samples = 10'000},
                                   {relax("signal", Op::kFence), relax("crossIn", Op::kFence),
                                    omit("the second sample"), omit("waiting for the sender"),
                                    omit("the empty system call"),
                                    omit("remembering an earlier signal")});

}  // namespace
}  // namespace gort::model
