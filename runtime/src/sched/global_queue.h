// The runnable Gs that belong to no P: one FIFO for each level, under the scheduler's lock.
//
// Invariant: a preempted G waits only here, never in a P's ring. So all Ps share the long jobs
// evenly, and a held G can be found when no thread is free for anything else.
#pragma once

#include <array>

#include "sched/g.h"

namespace gort::detail {

class GlobalQueue {
 public:
  /// These three need no lock.
  Levels levels() const noexcept { return levels_; }
  Siblings siblings() const noexcept { return siblings_.get(); }
  std::size_t size(Level level) const noexcept { return sizes_[level]; }

  const G* front(Level level) const noexcept { return lists_[level].front(); }

  void pushBack(Level level, G& g) noexcept {
    g.queuedIn = level;
    expect(g.siblings);
    lists_[level].pushBack(g);
    publish(level);
  }
  void pushFront(Level level, G& g) noexcept {
    g.queuedIn = level;
    expect(g.siblings);
    lists_[level].pushFront(g);
    publish(level);
  }
  /// For Gs from a ring of that level.
  void splice(Level level, GList& list, Siblings set) noexcept {
    expect(set);
    lists_[level].splice(list);
    publish(level);
  }
  G* popFront(Level level) noexcept {
    G* g = lists_[level].popFront();
    publish(level);
    return g;
  }
  /// Takes out `only`, or without it the first held G. Null if the level has none.
  G* extract(Level level, const G* only = nullptr) noexcept {
    G* g = lists_[level].extract(only);
    publish(level);
    return g;
  }

 private:
  void expect(Siblings set) noexcept {
    siblings_.add(set, [this] { return levels_ == 0; });
  }

  void publish(Level level) noexcept {
    sizes_[level] = lists_[level].size();
    levels_ = lists_[level].empty() ? levels_ & ~bit(level) : levels_ | bit(level);
  }

  Relaxed<Levels> levels_;
  QueuedSiblings siblings_;
  std::array<Relaxed<std::size_t>, kLevels> sizes_;
  std::array<GList, kLevels> lists_;
};

}  // namespace gort::detail
