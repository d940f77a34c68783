// The shipped RunQueue: each item is taken once, and whoever takes it sees what its pusher wrote.
#include "core/run_queue.h"

#include <array>
#include <type_traits>

#include "model/shared.h"

namespace gort::model {
namespace {

enum class Item : std::uint8_t {};  // 0: none

/// [runq-free] C++ lets a load see a later store that is not ordered after it, but the checker
/// never shows that. So look for the cause: a store not ordered after a load that a thief kept.
class SlotLoads {
 public:
  void add(const void* slot) { loads_.at(count_++) = {slot, thisMoment()}; }

  void overwrite(const void* slot) {
    for (int i = 0; i < count_; ++i) {
      loads_[i].overtaken |= loads_[i].slot == slot && !happensBeforeNow(loads_[i].at);
    }
  }

  void keepLast(std::uint32_t count) {
    for (int i = count_ - 1; count > 0; --i) {
      if (loads_[i].at.thread != thisMoment().thread) continue;
      loads_[i].kept = true;
      --count;
    }
  }

  void check() const {
    for (const Load& load : loads_) {
      require(!(load.kept && load.overtaken), "a slot was reused while a thief read it");
    }
  }

 private:
  struct Load {
    const void* slot = nullptr;
    Moment at;
    bool kept = false;
    bool overtaken = false;
  };
  std::array<Load, 64> loads_;
  int count_ = 0;
};
constinit SlotLoads slotLoads;

class Slot {
 public:
  Item load(std::memory_order order, Site site = Site::here()) const {
    const Item item = item_.load(order, site);
    slotLoads.add(this);
    return item;
  }
  void store(Item item, std::memory_order order, Site site = Site::here()) {
    item_.store(item, order, site);
    slotLoads.overwrite(this);
  }

 private:
  Atomic<Item> item_;
};

struct QueueSync {
  template <class T>
  using Atomic = std::conditional_t<std::is_same_v<T, Item>, Slot, model::Atomic<T>>;
};

template <std::uint32_t kSlots>
class Queues : public Model {
 public:
  Queues() { slotLoads = {}; }

  void atEnd() override {
    for (int p = 0; p < kPs; ++p) {
      while (pop(p)) {
      }
    }
    require(taken_ == pushed_, "an item was lost");
    slotLoads.check();
  }

 protected:
  void push(int p) {
    const int number = ++pushed_;
    fresh_.at(number).set(true);
    rings_[p].push(static_cast<Item>(number), [this](Item spilled) { take(spilled); });
  }

  bool pop(int p) {
    const Item item = rings_[p].pop();
    if (item != Item{}) take(item);
    return item != Item{};
  }

  void steal(int p, int victim) { slotLoads.keepLast(rings_[p].stealHalf(rings_[victim])); }

 private:
  static constexpr int kPs = 3;

  void take(Item item) {
    Plain<bool>& fresh = fresh_.at(static_cast<int>(item));
    require(fresh.get(), "an item was taken twice, or never pushed");
    fresh.set(false);
    ++taken_;
  }

  std::array<detail::RunQueue<Item, kSlots, QueueSync>, kPs> rings_;
  std::array<Plain<bool>, 9> fresh_;
  int pushed_ = 0;
  int taken_ = 0;
};

/// The owner fills its ring, wraps around and spills, while a thief steals twice.
class Overflow : public Queues<4> {
  void thread(int p) override {
    if (p == 0) {
      for (int i = 0; i < 6; ++i) push(0);
      pop(0);
      push(0);
      return;
    }
    for (int round = 0; round < 2; ++round) {
      steal(1, 0);
      while (pop(1)) {
      }
    }
  }
};

/// A thief is robbed in its turn, and then refills the slots that it was robbed of.
class Chain : public Queues<2> {
 public:
  Chain() {
    for (int i = 0; i < 2; ++i) push(0);
  }

 private:
  void thread(int p) override {
    if (p == 0) return push(0);
    if (p == 2) return steal(2, 1);
    steal(1, 0);
    steal(1, 0);
    pop(1);
    steal(1, 0);
  }
};

/// Two thieves and the owner go for the same items.
class Scramble : public Queues<4> {
 public:
  Scramble() {
    for (int i = 0; i < 3; ++i) push(0);
  }

 private:
  void thread(int p) override {
    if (p != 0) return steal(p, 0);
    pop(0);
    push(0);
    pop(0);
  }
};

const Register<Overflow> kOverflow("run_queue/overflow",
                                   {.threads = 2, .preemptions = 3, .samples = 20'000},
                                   {relax("tryPush", Op::kStore), relax("tryPush", Op::kLoad),
                                    relax("stealHalf", Op::kLoad, 2), relax("claim", Op::kUpdate),
                                    split("claim")});

const Register<Chain> kChain("run_queue/chain", {.threads = 3, .preemptions = 2, .samples = 20'000},
                             {relax("stealHalf", Op::kStore), relax("stealHalf", Op::kLoad, 0)});

const Register<Scramble> kScramble("run_queue/scramble",
                                   {.threads = 3, .preemptions = 2, .samples = 20'000},
                                   {split("claim")});

}  // namespace
}  // namespace gort::model
