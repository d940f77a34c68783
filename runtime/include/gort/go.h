// Starting goroutines, and the calls through which one tells the scheduler what it is doing.
#pragma once

#include <gort/deadline.h>
#include <gort/detail/errno.h>
#include <gort/detail/regions.h>
#include <gort/detail/spawn.h>

#include <concepts>
#include <utility>

namespace gort {

/// Starts `f` as a goroutine, from a goroutine or from a plain thread while run() is running.
/// An exception that leaves `f` ends the program, as with std::thread.
/// Does not wait. Throws: std::system_error if there is no memory or mapping left for a stack.
template <std::invocable F>
void go(F&& f) {
  detail::spawn(std::forward<F>(f));
}

struct GoOptions {
  /// Address space for the stack: rounded up to a power of two, from 16 KiB to 1 GiB. 0 is
  /// Options::stackSize. A small one saves about 4 KiB of page tables.
  std::size_t stackSize = 0;
};

/// As above. Throws: also std::invalid_argument for a bad option.
template <std::invocable F>
void go(const GoOptions& options, F&& f) {
  detail::spawn(std::forward<F>(f), detail::stackKindFor(options.stackSize));
}

/// Lets the other goroutines of this P run first, except those that have had far more CPU. Waits.
void yield();

/// Begins a new job: the CPU time that the calling goroutine has had so far no longer counts
/// against it. A server calls this when it has finished a request, before it waits for the next.
/// Pass `now` if you have just read the clock. Does nothing on a plain thread. Does not wait.
void beginJob(Clock::time_point now = Clock::now()) noexcept;

/// Parks until the deadline: sleep(10ms), sleep(timePoint), sleep({10ms, stopToken}).
/// Returns false if a stop request ended it. Waits.
bool sleep(const Deadline& until);

/// Calls `f`, which may block its thread (disk, DNS, fork), and returns its result. Meanwhile the P
/// can go to other goroutines, and the runtime sends the thread no signal. To the runtime, `f` runs
/// on a plain thread. Waits.
template <std::invocable F>
decltype(auto) blocking(F&& f) {
  static constinit detail::BlockingSite site;  // one for each type of callable
  const detail::BlockingRegion region(site);
  return std::forward<F>(f)();
}

/// Calls `f` and returns its result. You vouch that `f` only computes: no lock, thread_local, errno
/// or static initialiser. It can then be preempted at any instruction without costing a thread.
/// Waits.
template <std::invocable F>
decltype(auto) pure(F&& f) {
  const detail::PureRegion region;
  return detail::callOutOfLine(std::forward<F>(f));
}

/// Gives the calling goroutine its thread for itself, across waits too, for a library that keeps
/// its state there. Calls nest. If the goroutine ends while locked, the thread ends with it.
void lockOsThread() noexcept;
void unlockOsThread() noexcept;

}  // namespace gort
