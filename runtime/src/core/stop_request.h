// How sysmon asks an M's G to step aside: a flag, and SIGURG for a G that makes no calls.
//
// Invariant [signal-or-see]: sysmon announces a signal and then checks that the M is still where it
// saw it; an M enters the runtime and then reads the announcement. So a signal is either not sent,
// or is taken before the M goes into blocking(), where it would cause EINTR.
// Go counterpart: preemptone, preemptM.
#pragma once

#include "core/ownership.h"
#include "os/futex.h"
#include "os/thread.h"

namespace gort::detail {

class StopRequest {
 public:
  // From sysmon.

  /// `outsideLibc`: a signal that finds the G inside libc lets it run on. See sched/convoy.h.
  void ask(bool outsideLibc) noexcept {
    outsideLibc_ = outsideLibc;
    fullFence();  // whoever sees the flag sees what was written before
    asked_ = true;
  }

  /// Returns false, having sent nothing, if the M has moved on from `seen`.
  bool signal(const Thread& thread, const Ownership& ownership, Ownership::Seen seen) noexcept {
    const Signal before = signal_.exchange(kSending);
    fullFence();  // [signal-or-see]
    const bool stayed = ownership.sample() == seen;
    if (stayed) thread.sendSigurg();
    signal_.store(stayed ? kSent : before);
    return stayed;
  }

  // From the M.

  /// May have been meant for an earlier turn: see RunningTurn::mustEnd().
  bool isAsked() const noexcept { return asked_; }
  bool isOutsideLibcOnly() const noexcept { return outsideLibc_; }
  void clear() noexcept { asked_ = false; }

  /// In the runtime. Afterwards no signal of ours is on its way to this thread.
  void flushSignal() noexcept {
    for (Backoff backoff; signal_.load() != kNone; backoff.pause()) {
      Signal sent = kSent;
      if (signal_.compare_exchange_strong(sent, kNone)) return Thread::takeSignals();
    }
  }

 private:
  enum Signal : std::uint8_t { kNone, kSending, kSent };

  Relaxed<bool> asked_;
  Relaxed<bool> outsideLibc_;
  std::atomic<Signal> signal_{kNone};
};

}  // namespace gort::detail
