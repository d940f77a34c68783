// Every M, and how many more are wanted. Only the housekeeper makes and joins their threads.
// Go counterpart: allm, mget, mput.
#pragma once

#include "core/m.h"
#include "core/sched_lock.h"

namespace gort::detail {

class Threads {
 public:
  /// Idle Ms that are kept ready, so that a hold or a handoff need not wait for a new thread.
  static constexpr int kFewestSpare = 2;
  static constexpr int kMostSpare = 16;

  explicit Threads(int most) noexcept : most_(most) {}
  ~Threads() {
    for (M* m = newest(); m != nullptr;) delete std::exchange(m, m->older);
  }

  /// M::older leads to the rest, those whose threads have ended too.
  M* newest() const noexcept { return newest_.load(std::memory_order_acquire); }
  /// With those that are starting.
  int count() const noexcept { return count_; }
  /// An idle P has work, so the next free M takes it.
  bool areShort() const noexcept { return short_; }

  bool setShort(bool on) noexcept GORT_REQUIRES(schedLock) {
    const bool before = short_;
    short_ = on;
    return before;
  }
  void wantMoreSpare() noexcept GORT_REQUIRES(schedLock) {
    spare_ = std::min(2 * spare_, kMostSpare);
  }
  bool areTooFew() const noexcept GORT_REQUIRES(schedLock) {
    return static_cast<int>(idle_.size()) + starting_ < spare_ && !areAtCap();
  }
  bool areAtCap() const noexcept GORT_REQUIRES(schedLock) { return count_ - locked_ >= most_; }
  /// Work has found no M, at the cap. Returns what it was before.
  bool setStarved(bool on) noexcept GORT_REQUIRES(schedLock) { return std::exchange(starved_, on); }
  /// An M that is locked to a G does not count towards the cap.
  void countLocked(int change) noexcept GORT_REQUIRES(schedLock) { locked_ += change; }

  // The warmest idle M goes first, and the coldest time out.
  M* firstIdle() const noexcept GORT_REQUIRES(schedLock) { return idle_.front(); }
  M* takeIdle() noexcept GORT_REQUIRES(schedLock) { return idle_.popFront(); }
  void putIdle(M& m) noexcept GORT_REQUIRES(schedLock) { idle_.pushFront(m); }
  /// False if it has been taken meanwhile, or is needed as a spare.
  bool retireIdle(M& m) noexcept GORT_REQUIRES(schedLock) {
    if (!idle_.contains(m) || idle_.size() <= kFewestSpare) return false;
    idle_.remove(m);
    spare_ = kFewestSpare;
    return true;
  }

  // A thread's life, in order.
  void add(M& m) noexcept {
    m.older = newest();
    newest_.store(&m, std::memory_order_release);
  }
  void starting() noexcept GORT_REQUIRES(schedLock) { ++count_, ++starting_; }
  void refused() noexcept GORT_REQUIRES(schedLock) { --count_, --starting_; }
  void started() noexcept GORT_REQUIRES(schedLock) { --starting_; }
  void ending(M& m) noexcept GORT_REQUIRES(schedLock) { --count_, ending_.pushBack(m); }
  List<M> takeEnding() noexcept GORT_REQUIRES(schedLock) { return std::exchange(ending_, {}); }

 private:
  const int most_;
  std::atomic<M*> newest_{nullptr};
  Relaxed<int> count_;
  Relaxed<bool> short_;
  List<M> idle_ GORT_GUARDED_BY(schedLock);
  List<M> ending_ GORT_GUARDED_BY(schedLock);
  int starting_ GORT_GUARDED_BY(schedLock) = 0;
  bool starved_ GORT_GUARDED_BY(schedLock) = false;
  int locked_ GORT_GUARDED_BY(schedLock) = 0;
  int spare_ GORT_GUARDED_BY(schedLock) = kFewestSpare;
};

}  // namespace gort::detail
