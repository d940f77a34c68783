// P: the right to run goroutines. Its memory stays a P for as long as its scheduler lives.
#pragma once

#include <gort/internal/histogram.h>

#include "core/local_queue.h"
#include "core/m.h"
#include "core/run_log.h"
#include "core/running_turn.h"
#include "core/stack_pool.h"
#include "core/timers.h"

namespace gort::detail {

/// The M that has the P writes them, and any thread may read them.
struct Counters {
  Counter spawns, exits, dispatches, steals, netpollParks, netpollWakes, switches, holds, syscalls;
  Counter longRuns;  ///< That computed well beyond a first slice.
  LiveHistogram delays;
};

/// What the P's next choice of a G depends on.
struct History {
  std::uint32_t untilPoll = 0;  ///< Turns, until the Gs that waited at the last poll have run.
  const G* starting = nullptr;  ///< The last sibling to begin here,
  Siblings siblings = 0;
  Nanos siblingsService = 0;  ///< and where the next starts from.
  const G* lastResumed = nullptr;
  bool wakePutOff = false;  ///< Gs wait here, for which no other P has been woken.
  Nanos overranAt = 0;      ///< When a G that had just been woken last ran or blocked for long.
  Nanos sharesUntil = 0;    ///< They account for the time before this; 0: none.
  Nanos idleSince = 0;      ///< Unless the shares know of that already.
  Shares shares;
  /// How long each level has run since it last took from the global queue.
  std::array<Nanos, kLevels> sinceGlobal{};
};

/// What lets a P start goroutines without touching anything that is shared.
struct GCache {
  DeadGs dead;
  Relaxed<bool> wantedForTrim;  ///< The housekeeper sets it.
  std::uint64_t lastId = 0;     ///< Ids come in batches.
};

struct alignas(kCacheLine) P {
  explicit P(int number) noexcept : id(number) {}

  const int id;

  // These change under the scheduler's lock.
  Published<M> m;  ///< Null while idle.
  Links<P> links;

  // Each of these says who may do what.
  RunningTurn turn;
  Timers timers;
  Counters counters;
  Relaxed<Nanos> usualRun;  ///< See policy/waking.h. The M that has the P writes it.

  // These belong to the M that has the P.
  std::uint8_t untilSample = 1;  ///< See kWakeUpsPerSample.
  GCache cache;
  History history;

  LocalQueue queue;
  RunLog runs;
};

}  // namespace gort::detail
