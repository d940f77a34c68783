#pragma once

#include <gort/deadline.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <string_view>

namespace gort {

/// How a goroutine that keeps computing is made to give way.
enum class Preempt {
  kOff,          ///< It is not.
  kCooperative,  ///< After timeSlice, at its next runtime call or checked prologue. Go up to 1.13.
  kGo,           ///< After timeSlice, by signal. I/O gets no priority. Go since 1.14.
  kDemand,       ///< By signal, as soon as a job that has had less CPU is ready. See beginJob().
};

inline constexpr int kMaxProcs = 1024;

/// Under kDemand a job's level is how often its CPU time has doubled from firstSlice, up to the
/// last of these. The earliest level runs first.
inline constexpr int kLevels = 12;

struct Options {
  /// Number of Ps, up to kMaxProcs. 0 follows the affinity mask and the cgroup's CPU quota.
  int procs = 0;
  Preempt preempt = Preempt::kDemand;
  /// Whether a goroutine that blocks its thread loses its P to the others.
  bool handoff = true;
  /// Address space for each goroutine's stack, from 32 KiB to 1 GiB. Only touched pages cost
  /// memory.
  std::size_t stackSize = std::size_t{8} << 20;
  /// Cap on Ms. At the cap, handoffs and holds wait for a free thread. It gives way, by one thread
  /// in 50 ms, only while goroutines wait with or for a pthread lock, and no other can run.
  int maxThreads = 10'000;
  /// How long goroutines that keep computing run in turn. Under kDemand that is in the last level;
  /// in an earlier one a job runs until it sinks to the next, for 16 of these at most.
  Duration timeSlice = std::chrono::milliseconds(10);
  /// Under kDemand, the CPU time that a job may have in the first level.
  Duration firstSlice = std::chrono::microseconds(200);
  /// Asks the kernel to run sysmon ahead of busy threads: by a short slice (Linux 6.12 and later),
  /// and by SCHED_BATCH for Ms that take turns among held goroutines. Needs no privilege.
  bool shortKernelSlice = true;
  /// How long an unneeded thread, or the unused part of a parked goroutine's stack, is kept.
  Duration idleGrace = std::chrono::seconds(2);
  /// How long run() lets other goroutines go on once its function has returned.
  Duration exitGrace = std::chrono::seconds(1);
  /// Told, at most once a minute, that threads have run out. It runs on the thread that called
  /// run() and makes the others, so it must not take long, or want a lock that is held across a
  /// wait. Null writes to stderr.
  void (*onWarning)(std::string_view) noexcept = nullptr;
  /// Called in the same way when the scheduler has come to rest or has let spare threads go. It
  /// is the time to give memory back, as with malloc_trim.
  void (*onRest)() noexcept = nullptr;
};

/// Starts the scheduler, runs `main` as the first goroutine and returns when it has, rethrowing its
/// exception if any. One run at a time, and any number in sequence.
///
/// Goroutines that outlive `main` go on until they finish or park, for exitGrace at most. Parked
/// ones are then abandoned without unwinding, as in Go. One that still computes or blocks keeps its
/// thread, and stops for good at its next runtime call.
///
/// Throws: std::invalid_argument for a bad option; std::system_error if the system refuses the
/// first threads or stack.
void run(const Options& options, const std::function<void()>& main);
inline void run(const std::function<void()>& main) { run(Options{}, main); }

/// The number of Ps now; outside run(), the number that it would choose.
int procs();

/// Changes the number of Ps and returns the old one. 0 goes back to following the machine.
/// Waits: stops the world. Throws: std::invalid_argument outside 0 to kMaxProcs.
int setProcs(int count);

/// Change Options::preempt and Options::handoff of the current run(), at once and from any thread.
/// Throws: std::logic_error outside run().
void setPreempt(Preempt mode);
void setHandoff(bool on);

/// Calls `f` while no goroutine runs. Those inside blocking(), or asleep in a bare system call,
/// count as stopped, and go on if they wake. A stopped goroutine may own any lock, malloc's too, so
/// `f` must take none. Under Preempt::kOff and kCooperative, a goroutine that never gives way holds
/// this up. Waits.
void stopTheWorld(const std::function<void()>& f);

}  // namespace gort
