// The runnable Gs that belong to no P: one FIFO for each level, under the scheduler's lock.
//
// Invariant: a preempted G waits only here, never in a P's ring. So all Ps share the long jobs
// evenly, and a held G can be found when no thread is free for anything else.
#pragma once

#include <array>

#include "core/g.h"
#include "core/sched_lock.h"

namespace gort::detail {

class GlobalQueue {
 public:
  /// These three need no lock.
  Levels levels() const noexcept { return levels_; }
  Siblings siblings() const noexcept { return siblings_.get(); }
  std::size_t size(Level level) const noexcept { return sizes_[level]; }

  void pushBack(Level level, G& g) noexcept GORT_REQUIRES(schedLock) {
    expect(level, g).pushBack(g);
    publish(level);
  }
  void pushFront(Level level, G& g) noexcept GORT_REQUIRES(schedLock) {
    expect(level, g).pushFront(g);
    publish(level);
  }
  /// For Gs from a ring of that level.
  void splice(Level level, GList& list, Siblings set) noexcept GORT_REQUIRES(schedLock) {
    siblings_.add(set, [this] { return levels_ == 0; });
    lists_[level].splice(list);
    publish(level);
  }
  /// The level must have one.
  const G& front(Level level) const noexcept GORT_REQUIRES(schedLock) {
    return *lists_[level].front();
  }
  /// Takes out the level's first G that matches. Null if there is none.
  G* take(Level level, auto matches) noexcept GORT_REQUIRES(schedLock) {
    G* g = lists_[level].find(matches);
    if (g != nullptr) lists_[level].remove(*g);
    publish(level);
    return g;
  }

 private:
  GList& expect(Level level, G& g) noexcept GORT_REQUIRES(schedLock) {
    g.queuedIn = level;
    siblings_.add(g.account.siblings, [this] { return levels_ == 0; });
    return lists_[level];
  }

  void publish(Level level) noexcept GORT_REQUIRES(schedLock) {
    sizes_[level] = lists_[level].size();
    levels_ = lists_[level].empty() ? levels_ & ~bit(level) : levels_ | bit(level);
  }

  Relaxed<Levels> levels_;
  QueuedSiblings siblings_;
  std::array<Relaxed<std::size_t>, kLevels> sizes_;
  std::array<GList, kLevels> lists_ GORT_GUARDED_BY(schedLock);
};

}  // namespace gort::detail
