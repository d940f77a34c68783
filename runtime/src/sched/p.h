// P: the right to run goroutines. Its memory stays a P for as long as its scheduler lives.
#pragma once

#include <gort/internal/histogram.h>

#include <array>

#include "sched/m.h"
#include "sched/run_queue.h"
#include "sched/share.h"
#include "time/timers.h"

namespace gort::detail {

/// The current stretch of running, for sysmon to judge. Gs that follow through `runnext` share one.
struct Slice {
  Relaxed<std::uint64_t> tick;  ///< Counts slices.
  Relaxed<Nanos> start;         ///< 0 if the clock was not read; sysmon then times it from outside.
  Relaxed<Nanos> guard;         ///< How long it may run while woken Gs wait.
  Relaxed<Nanos> length;        ///< How long it may run while any others wait.
  Relaxed<Lane> lane;
};

struct Counters {
  Counter spawns, exits, dispatches, steals, netpollParks, switches, holds, syscalls;
  Counter
      longRuns;  ///< Long slices that were used, which a G that was stopped by mistake does not.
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
  Relaxed<std::uint32_t> inherited;  ///< Dispatches from runnext in a row.
  std::uint32_t ioCalls = 0;         ///< In this slice.
  std::uint32_t sincePoll = 0;       ///< Slices.
  std::uint64_t allowedTick = 0;     ///< Of the last slice that expectKernelWork() lengthened.
  const G* lastLong = nullptr;       ///< The G of the last long slice.
  Nanos chargedUntil = 0;            ///< The shares account for the time before this; 0: none.
  std::array<Share, kLanes - 1> shares;

  GList freeGs;
  std::uint64_t nextGId = 0;     ///< Ids come in batches.
  std::uint8_t untilSample = 1;  ///< See kWakeUpsPerSample.
  Counters counters;
  Timers timers;

  RunQueue<G*> runq;
  RunQueue<G*> woken;
  LiveHistogram delays;

  RunQueue<G*>& ring(Lane lane) noexcept { return lane == kWoken ? woken : runq; }

  /// From any thread.
  Lanes lanesWithWork() const noexcept {
    const bool ordinary = !runq.empty() || runnext.load(std::memory_order_relaxed) != nullptr;
    return (woken.empty() ? 0 : bit(kWoken)) | (ordinary ? bit(kOrdinary) : 0);
  }
};

}  // namespace gort::detail
