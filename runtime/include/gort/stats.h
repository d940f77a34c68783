// What the scheduler is doing. stats() and snapshot() work from any thread and need no P.
#pragma once

#include <gort/run.h>
#include <gort/trace.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gort {

namespace detail {
class Timesheet;
}

/// Durations, counted by the power of two that bounds them.
struct Histogram {
  static constexpr int kBuckets = 26;
  /// 1 µs, 2 µs, 4 µs and so on, to about 17 s. The last bucket has no bound.
  static constexpr std::chrono::nanoseconds bound(int bucket) noexcept {
    return std::chrono::microseconds(std::int64_t{1} << bucket);
  }

  /// counts[i] are at most bound(i), and more than the bound before it.
  std::array<std::uint64_t, kBuckets> counts{};
  std::chrono::nanoseconds sum{};
};

/// Gauges and counters of the current run(), or of the last one once it has returned.
struct Stats {
  int procs = 0;
  int threads = 0;      ///< Ms, spare ones included.
  int lockOwners = 0;   ///< Threads kept by goroutines that wait while they own a pthread lock,
  int lockWaiters = 0;  ///< and by those that wait for one.
  std::uint64_t goroutines = 0;

  std::uint64_t spawns = 0;
  std::uint64_t dispatches = 0;    ///< Times that a goroutine was given a P.
  std::uint64_t steals = 0;        ///< Successful raids on another P's queue.
  std::uint64_t netpollParks = 0;  ///< Waits for a socket.
  std::uint64_t switches = 0;      ///< Preemptions that freed the thread.
  std::uint64_t holds = 0;         ///< Preemptions in which the goroutine kept its thread.
  std::uint64_t signals = 0;       ///< SIGURGs sent.
  std::uint64_t syscalls = 0;      ///< Calls of blocking().
  std::uint64_t handoffs = 0;      ///< Ps given up by, or taken from, a blocked thread.
  std::uint64_t threadsStarted = 0;
  std::uint64_t stacksTrimmed = 0;
  std::uint64_t sysmonLooks = 0;
  std::uint64_t quotaPauses = 0;  ///< Times that long jobs were paused to spare the CPU quota.

  /// From a wake-up or a start to running. Those that a goroutine causes are sampled, and scaled.
  Histogram schedulingDelay;
};

Stats stats();

/// Every P, M and queue. Each is read as it runs, so the parts need not agree with each other.
struct Snapshot {
  struct Proc {
    int id = 0;
    std::string_view state;       ///< idle, running or syscall.
    int thread = -1;              ///< Thread::id of its M, or -1.
    std::uint64_t goroutine = 0;  ///< The one that runs, or 0.
    std::size_t queued = 0;
    std::size_t timers = 0;
    std::uint64_t dispatches = 0;
    std::vector<std::uint64_t> next;  ///< The first 16 goroutines in its queues.
    Label label;                      ///< Of `goroutine`.
    int level = 0;                    ///< The one that it is serving.
  };
  struct Thread {
    int id = 0;
    int tid = 0;
    std::string_view state;  ///< idle, polling, spinning, runtime, user, syscall, lost or held.
    int proc = -1;
    std::uint64_t goroutine = 0;
  };

  Stats stats;
  std::vector<Proc> procs;
  std::vector<Thread> threads;
  std::size_t globalQueue = 0;  ///< Runnable, and on no P.

  /// The runnable goroutines of every queue, by level.
  struct Level {
    std::chrono::nanoseconds from{};  ///< The least CPU time of a job in it.
    std::size_t waiting = 0;
    bool paused = false;  ///< To spare the CPU quota.
  };
  std::array<Level, kLevels> levels;
  double cpuQuota = 0;  ///< In CPUs; 0 if the cgroup sets none that could be reached.

  /// Stats::goroutines, by what they are doing.
  struct States {
    std::uint64_t running = 0;
    std::uint64_t runnable = 0;  ///< Waiting for a P, preempted ones included.
    std::uint64_t blocked = 0;   ///< Their thread is in a blocking call.
    std::uint64_t waiting = 0;   ///< Parked.
  } states;
  Preempt preempt = Preempt::kDemand;
  bool handoff = true;
  bool procsFollowMachine = false;  ///< Options::procs, or the last setProcs(), was 0.
};

Snapshot snapshot();

/// Each goroutine's state or wait reason, and its stack, as SIGQUIT prints them. Stops the world
/// for a moment. Empty outside run(). Waits.
std::string dumpGoroutines();

/// Measures what the calling goroutine uses while the meter lives, across threads. Create, read
/// and destroy it in that goroutine.
class UsageMeter {
 public:
  UsageMeter();
  ~UsageMeter();
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;

  std::chrono::nanoseconds cpuTime() const;
  std::uint64_t preemptions() const;

  /// Wall time. The parts add up to the meter's age.
  struct Times {
    std::chrono::nanoseconds queued{};     ///< Woken or yielding, and waiting for a P.
    std::chrono::nanoseconds running{};    ///< On a P, outside blocking().
    std::chrono::nanoseconds preempted{};  ///< Waiting for its next turn.
    std::chrono::nanoseconds blocked{};    ///< In blocking(), or with its thread asleep.
    std::chrono::nanoseconds parked{};     ///< Waiting for a socket, a timer or a goroutine.
  };
  Times times() const;

 private:
  std::chrono::nanoseconds cpuAtStart_{};
  std::uint64_t preemptionsAtStart_ = 0;
  const std::unique_ptr<detail::Timesheet> sheet_;
};

}  // namespace gort
