// The runnable Gs that belong to no P: one FIFO for each lane, under the scheduler's lock.
//
// Invariant: a held G waits only here, never in a P's ring, so that it can be found when no thread
// is free for anything else.
#pragma once

#include <array>

#include "sched/g.h"
#include "sched/share.h"

namespace gort::detail {

class GlobalQueue {
 public:
  /// These two need no lock.
  Lanes lanesWithWork() const noexcept { return lanes_; }
  std::size_t size(Lane lane) const noexcept { return sizes_[lane]; }

  const G* front(Lane lane) const noexcept { return lists_[lane].front(); }

  void pushBack(Lane lane, G& g) noexcept {
    lists_[lane].pushBack(g);
    publish(lane);
  }
  void pushFront(Lane lane, G& g) noexcept {
    lists_[lane].pushFront(g);
    publish(lane);
  }
  void splice(Lane lane, GList& list) noexcept {
    lists_[lane].splice(list);
    publish(lane);
  }
  G* popFront(Lane lane) noexcept {
    G* g = lists_[lane].popFront();
    publish(lane);
    return g;
  }
  G* extractHeld(Lane lane, const G* only = nullptr) noexcept {
    G* g = lists_[lane].extractHeld(only);
    publish(lane);
    return g;
  }

 private:
  void publish(Lane lane) noexcept {
    sizes_[lane] = lists_[lane].size();
    lanes_ = lists_[lane].empty() ? lanes_ & ~bit(lane) : lanes_ | bit(lane);
  }

  Relaxed<Lanes> lanes_;
  std::array<Relaxed<std::size_t>, kLanes> sizes_;
  std::array<GList, kLanes> lists_;
};

}  // namespace gort::detail
