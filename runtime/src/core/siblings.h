// The goroutines that a goroutine starts between two waits, and those that they start, are siblings
// until each first parks. They are parts of one job, in two ways:
//
// - Each starts from what the ones before it took to begin, as well as from its parent's service.
//   Or a job could put any amount of work in the first level, by starting a thousand at once.
// - They stop each other only after a time slice. The job would gain nothing by an earlier switch.
#pragma once

#include <cstdint>

#include "base/atomics.h"

namespace gort::detail {

/// Names one set of them. 0: none.
using Siblings = std::uint64_t;

/// The set that all Gs in a queue belong to, if there is one. Whoever fills the queue writes it.
class QueuedSiblings {
 public:
  Siblings get() const noexcept { return all_; }

  void add(Siblings siblings, auto queueIsEmpty) noexcept {
    if (siblings != all_) all_ = queueIsEmpty() ? siblings : 0;
  }

 private:
  Relaxed<Siblings> all_;
};

}  // namespace gort::detail
