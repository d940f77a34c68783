// A thread that the runtime starts, and what it asks of the kernel's scheduler for it. None of that
// needs privilege.
// Go counterpart: newosproc, minit, signalM.
#pragma once

#include <gort/internal/clock.h>
#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <memory>

#include "base/atomics.h"

namespace gort::detail {

class Thread {
 public:
  /// Runs `body` on a new thread, which takes SIGURG and has a stack for signals. May be called
  /// again after join(). Returns pthread_create's error.
  int start(const char* name, void (*body)(void*) noexcept, void* argument) noexcept;
  /// Returns false if it has not ended by `until`, as when a thread_local's destructor blocks.
  bool join(Nanos until = kNever) const noexcept;

  // From any thread.

  int tid() const noexcept { return tid_; }
  /// 0 if it has gone.
  Nanos cpuTime() const noexcept { return readClock(cpuClock_); }
  void sendSigurg() const noexcept;
  /// Whether sendSigurg() sent it.
  static bool isFromHere(const siginfo_t& info) noexcept;

  /// Confines it to the caller's core, until it calls restoreCores(). It must be waiting for the
  /// caller to wake it.
  void bringToThisCore() noexcept;

  // From the thread itself.

  void restoreCores() noexcept;
  /// Since Linux 6.12 a thread with a short slice goes first; older kernels ignore it.
  static void askForShortSlice() noexcept;
  /// SCHED_BATCH with a short slice, or the default. A policy of the program's own is left alone.
  void setBatch(bool on) noexcept {
    if (batch_ != on) changeBatch(on);
  }
  /// By default the kernel makes a timed wait up to 50 µs late.
  static void setExactTimers(bool on) noexcept;
  static bool hasDefaultPolicy() noexcept;
  /// Afterwards no signal is pending.
  static void takeSignals() noexcept;
  /// Whether the code that a signal interrupted had the mask that the thread began with.
  bool hadOwnMask(const ucontext_t& interrupted) const noexcept;

 private:
  static void* main(void* self) noexcept;
  void changeBatch(bool on) noexcept;

  Relaxed<int> tid_;
  Relaxed<clockid_t> cpuClock_;
  bool batch_ = false;
  bool brought_ = false;
  cpu_set_t cores_{};  // its own, while it is brought elsewhere
  sigset_t mask_{};

  const char* name_ = nullptr;
  void (*body_)(void*) noexcept = nullptr;
  void* argument_ = nullptr;
  pthread_t handle_{};
  std::unique_ptr<std::byte[]> signalStack_;
};

/// How often the calling thread has gone to sleep. It costs a system call.
long ownSleeps() noexcept;

}  // namespace gort::detail
