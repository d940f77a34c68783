// P: the right to run goroutines. Its memory stays a P for as long as its scheduler lives.
#pragma once

#include <gort/internal/histogram.h>

#include <array>

#include "policy/turn.h"
#include "sched/m.h"
#include "sched/run_queue.h"
#include "time/timers.h"

namespace gort::detail {

/// The current stretch of running, for sysmon to judge. Gs that follow through `runnext` share one.
class Slice {
 public:
  Relaxed<std::uint64_t> tick;  ///< Counts slices.
  Relaxed<Nanos> start;         ///< 0 if the clock was not read; sysmon then times it from outside.

  /// Another thread may get parts of two turns. The G checks again before it steps aside.
  Turn turn() const noexcept { return {choice(), service_, guard_, left_, length_, credit_}; }
  Choice choice() const noexcept { return choice_; }
  Nanos guard() const noexcept { return guard_; }
  Nanos length() const noexcept { return length_; }

  void set(const Turn& turn) noexcept {
    choice_ = turn.choice;
    service_ = turn.service;
    guard_ = turn.guard;
    left_ = turn.left;
    length_ = turn.length;
    credit_ = turn.credit;
  }

 private:
  Relaxed<Choice> choice_{Choice{0, 0}};
  Relaxed<Nanos> service_, guard_, left_, length_, credit_;
};

struct Counters {
  Counter spawns, exits, dispatches, steals, netpollParks, netpollWakes, switches, holds, syscalls;
  Counter longRuns;  ///< That computed well beyond a first slice.
};

/// Plain fields belong to the M that has the P.
struct alignas(kCacheLine) P {
  explicit P(int number) noexcept : id(number) {}

  const int id;
  Published<M> m;     ///< Null while idle. Changes under the scheduler's lock.
  P* link = nullptr;  ///< Idle list.

  Slice slice;
  Relaxed<std::uint64_t> preemptTick;  ///< sysmon's request holds while this equals slice.tick.
  Relaxed<Nanos> preemptAfter;         ///< How long the slice had run by then.
  Relaxed<int> lockWaits;              ///< If not 0, its G was waiting for a lock: see convoy.h.
  Relaxed<const G*> lockOwner;

  std::atomic<G*> runnext{nullptr};  ///< Only the owner fills it; anyone may empty it.
  Relaxed<Level> runnextLevel;
  Relaxed<Levels> ringsInUse;        ///< At least those that have a G. The owner writes it.
  Relaxed<std::uint32_t> inherited;  ///< Dispatches from runnext in a row.
  std::uint32_t untilPoll = 0;       ///< Slices, until those that waited at the last poll have run.
  const G* lastResumed = nullptr;
  Nanos overranAt = 0;  ///< When a G that had just been woken last ran or blocked for long.

  Shares shares;
  Nanos sharesUntil = 0;  ///< They account for the time before this; 0: none.
  /// How long each level has run since it last took from the global queue.
  std::array<Nanos, kLevels> sinceGlobal{};
  QueuedSiblings queuedSiblings;
  const G* starting = nullptr;  ///< The last sibling to begin here, and where the next starts from.
  Siblings siblings = 0;
  Nanos siblingsService = 0;

  GList freeGs;
  std::uint64_t nextGId = 0;     ///< Ids come in batches.
  std::uint8_t untilSample = 1;  ///< See kWakeUpsPerSample.
  Counters counters;
  Timers timers;

  LiveHistogram delays;
  std::array<RunQueue<G*>, kLevels> rings;

  /// Those that have a G here. From any thread.
  Levels levels() const noexcept {
    Levels found = runnext.load(std::memory_order_relaxed) != nullptr ? bit(runnextLevel) : 0;
    for (Levels left = ringsInUse; left != 0; left &= left - 1) {
      if (!rings[firstOf(left)].empty()) found |= bit(firstOf(left));
    }
    return found;
  }

  /// For the owner, before it queues Gs of that set.
  void expect(Siblings set) noexcept {
    queuedSiblings.add(set, [this] { return levels() == 0; });
  }
  RunQueue<G*>& useRing(Level level, Siblings set) noexcept {
    expect(set);
    if ((ringsInUse & bit(level)) == 0) ringsInUse = ringsInUse | bit(level);
    return rings[level];
  }
};

}  // namespace gort::detail
