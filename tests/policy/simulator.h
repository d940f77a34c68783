// A seeded discrete-event simulation of Ps that obey the shipped policy. It knows the cost of a
// switch and the kernel's CPU quota, and nothing of locks or of the kernel's scheduler.
#pragma once

#include <vector>

#include "policy/pacer.h"
#include "policy/turn.h"

namespace gort::detail::sim {

/// Requests of one size.
struct Stream {
  Nanos work = 0;
  double perSecond = 0;  ///< At random times, whatever becomes of them.
  int clients = 0;       ///< Each sends its next when its last has ended.
  Nanos from = 0;
};

struct Scenario {
  std::vector<Stream> streams;
  int procs = 1;
  Nanos length = 60 * kSecond;
  Quota quota;
  double neighbours = 0;  ///< CPUs that other processes take from the quota.
  bool paces = true;
  bool likeThreads = false;  ///< One level with short turns, as the kernel shares a core.
  unsigned seed = 1;
};

struct Outcome {
  struct OfStream {
    std::vector<Nanos> latencies;  ///< Sorted. Of the requests that ended.
    Nanos cpu = 0;

    Nanos percentile(double percent) const;
  };
  std::vector<OfStream> streams;
  int throttles = 0;
  Nanos used = 0;  ///< Switches included.
};

Outcome simulate(const Scenario& scenario);

}  // namespace gort::detail::sim
