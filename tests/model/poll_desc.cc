// A PollDesc's count of uses: its descriptor is closed once and under no call, it is recycled once,
// and an event for its last socket does not touch its next.
// Mirrors: netpoll/src/poll_desc.cc.
#include "model/shared.h"

namespace gort::model {
namespace {

class Desc : public Model {
 protected:
  static constexpr std::uint64_t kUses = 15, kClosed = 16, kReleased = 32, kGeneration = 64;
  static constexpr int kAny = -1;

  // A call on the socket, or the hang-up branch of onEvent.
  void use(int generation) {
    if (!tryUse(generation)) return;
    const int fd = fd_.get();
    step();
    require(open_[fd].get(), "a closed descriptor was used");
    require(generation == kAny || generation == fd, "an event reached another socket");
    endUse();
  }

  void close() {
    if (!tryUse(kAny)) return;
    state_.fetch_or(kClosed);
    endUse();
  }

  // Release::operator()
  void release() {
    close();
    if ((state_.fetch_or(kReleased) & kUses) == 0) recycle();
  }

  // Each socket's descriptor is the number of its generation.
  void adopt() {
    pool_.wait();
    fd_.set(1);
    state_.store((state_.load() / kGeneration + 1) * kGeneration, std::memory_order_release);
  }

  void atEnd() override {
    require(!open_[0].get(), "the descriptor was left open");
    require(recycled_ == 1, "it was not recycled exactly once");
  }

 private:
  bool tryUse(int generation) {
    std::uint64_t state = state_.load(std::memory_order_relaxed);
    do {
      if ((state & kClosed) != 0) return false;
      if (generation != kAny && generation != static_cast<int>(state / kGeneration) &&
          does("checking the generation")) {
        return false;
      }
    } while (!state_.compare_exchange_strong(state, state + 1, std::memory_order_acquire,
                                             std::memory_order_acquire));
    return true;
  }

  void endUse() {
    const int early = fd_.get();
    const std::uint64_t before = state_.fetch_sub(1, std::memory_order_acq_rel);
    if ((before & (kClosed | kUses)) != (kClosed | 1)) return;
    step();
    const int fd = does("reading fd_ first") ? early : fd_.get();
    require(fd == 0 && open_[fd].get(), "closed twice, or the wrong descriptor");
    open_[fd].set(false);
    if ((before & kReleased) != 0) recycle();
  }

  void recycle() {
    ++recycled_;
    pool_.post();
  }

  Atomic<std::uint64_t> state_{0};
  Plain<int> fd_{0};
  Plain<bool> open_[2] = {true, true};
  Note pool_;
  int recycled_ = 0;
};

/// Two goroutines close a socket, one of them after using it, and the second to finish destroys it.
class CloseTwice : public Desc {
  void thread(int index) override {
    if (index == 2) return use(0);
    if (index == 0) use(kAny);
    close();
    if (finished_.exchange(true)) release();
  }

  Atomic<bool> finished_;
};

/// The owner destroys a socket and accepts another, while two Ms still have events for the first.
class Reuse : public Desc {
  void thread(int index) override {
    if (index != 0) return use(0);
    release();
    adopt();
  }
};

const Register<CloseTwice> kCloseTwice("poll_desc/close",
                                       {.threads = 3, .preemptions = 2, .samples = 10'000},
                                       {split("tryUse"), split("endUse"), split("close"),
                                        split("release"), relax("endUse", Op::kUpdate)});

const Register<Reuse> kReuse("poll_desc/reuse", {.threads = 3, .preemptions = 3, .samples = 10'000},
                             {omit("checking the generation"), omit("reading fd_ first"),
                              relax("release", Op::kUpdate)});

}  // namespace
}  // namespace gort::model
