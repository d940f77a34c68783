// The runnable Gs of one P: `runnext`, and a ring for each level.
//
// Invariant: only the M that has the P fills it. Any thread may read it, or empty it as a thief.
#pragma once

#include <array>

#include "core/g.h"
#include "core/run_queue.h"

namespace gort::detail {

class LocalQueue {
 public:
  using Ring = RunQueue<G*>;

  // From any thread.

  /// Those that have a G.
  Levels levels() const noexcept {
    Levels found = next() != nullptr ? bit(nextLevel_) : 0;
    for (Levels left = inUse_; left != 0; left &= left - 1) {
      if (!rings_[firstOf(left)].empty()) found |= bit(firstOf(left));
    }
    return found;
  }
  std::uint32_t size() const noexcept {
    std::uint32_t count = next() != nullptr ? 1 : 0;
    for (Levels left = inUse_; left != 0; left &= left - 1) count += rings_[firstOf(left)].size();
    return count;
  }
  /// A quicker test of levels(), for when there is no `runnext`.
  bool hasAny(Levels wanted) const noexcept {
    return (inUse_ & wanted) != 0 && (levels() & wanted) != 0;
  }
  Siblings siblings() const noexcept { return siblings_.get(); }
  const Ring& ring(Level level) const noexcept { return rings_[level]; }
  G* next() const noexcept { return next_.load(std::memory_order_relaxed); }
  Level nextLevel() const noexcept { return nextLevel_; }

  /// Takes `g` if it is still `runnext`.
  bool stealNext(G* g) noexcept {
    return next_.compare_exchange_strong(g, nullptr,
                                         std::memory_order_acquire);  // [runnext-publish]
  }
  /// Takes all that is in one ring.
  GList stealRing(Level level) noexcept {
    GList all;
    for (Ring stolen; stolen.stealHalf(rings_[level]) > 0;) {
      while (G* g = stolen.pop()) all.pushBack(*g);
    }
    return all;
  }

  // From the M that has the P.

  /// False if the ring is full.
  bool tryPush(Level level, G& g) noexcept {
    g.queuedIn = level;
    return use(level, g.account.siblings).tryPush(&g);
  }
  /// A full ring moves its older half, and then `g`, to `spilled`.
  void push(Level level, G& g, GList& spilled) noexcept {
    g.queuedIn = level;
    use(level, g.account.siblings).push(&g, [&spilled](G* old) { spilled.pushBack(*old); });
  }
  G* pop(Level level) noexcept { return rings_[level].pop(); }

  /// Returns the G that was next before, if any.
  G* pushNext(Level level, G& g) noexcept {
    expect(g.account.siblings);
    g.queuedIn = level;
    nextLevel_ = level;
    if (next() != nullptr) return next_.exchange(&g, std::memory_order_release);
    next_.store(&g, std::memory_order_release);  // [runnext-publish]
    return nullptr;
  }
  G* popNext() noexcept {
    return next() != nullptr ? next_.exchange(nullptr, std::memory_order_acquire) : nullptr;
  }

  /// Takes half of the earliest of the victim's rings that is among `wanted`.
  bool stealHalf(LocalQueue& victim, Levels wanted) noexcept {
    for (Levels left = victim.inUse_ & wanted; left != 0; left &= left - 1) {
      Ring& ring = victim.rings_[firstOf(left)];
      if (!ring.empty() && use(firstOf(left), victim.siblings()).stealHalf(ring) > 0) return true;
    }
    return false;
  }

  /// levels(), which then spares later calls the rings that are empty.
  Levels recount() noexcept { return inUse_ = levels(); }

 private:
  void expect(Siblings set) noexcept {
    siblings_.add(set, [this] { return levels() == 0; });
  }
  Ring& use(Level level, Siblings set) noexcept {
    expect(set);
    if ((inUse_ & bit(level)) == 0) inUse_ = inUse_ | bit(level);
    return rings_[level];
  }

  std::atomic<G*> next_{nullptr};
  Relaxed<Level> nextLevel_;
  Relaxed<Levels> inUse_;  // at least the rings that have a G
  QueuedSiblings siblings_;
  std::array<Ring, kLevels> rings_;
};

}  // namespace gort::detail
