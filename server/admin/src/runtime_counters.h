#pragma once

#include <gort/stats.h>

#include <cstdint>

namespace gort::admin {

struct RuntimeCounter {
  const char* name;
  std::uint64_t Stats::*field;
  const char* help;
};

/// The names under which /metrics and /debug/sched show the runtime's counters, but for
/// preemptions, which /metrics tells apart by a label.
inline constexpr RuntimeCounter kRuntimeCounters[] = {
    {"spawns", &Stats::spawns, "Goroutines started."},
    {"dispatches", &Stats::dispatches, "Times that a goroutine was given a P."},
    {"steals", &Stats::steals, "Successful raids on another P's queue."},
    {"netpoll_parks", &Stats::netpollParks, "Waits of a goroutine for a socket."},
    {"preempt_signals", &Stats::signals, "SIGURGs sent."},
    {"blocking_calls", &Stats::syscalls, "Calls of gort::blocking."},
    {"handoffs", &Stats::handoffs, "Ps given up by, or taken from, a blocked thread."},
    {"threads_started", &Stats::threadsStarted, "Ms started."},
    {"stacks_trimmed", &Stats::stacksTrimmed, "Stacks that gave back their unused pages."},
    {"sysmon_looks", &Stats::sysmonLooks, "Times that sysmon checked the Ps."},
    {"quota_pauses", &Stats::quotaPauses, "Times that long jobs were paused to spare the quota."},
};

}  // namespace gort::admin
