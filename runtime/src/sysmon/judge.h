// What sysmon does about one busy P. Pure: the P's state comes in as an argument.
// Go counterpart: the decisions in retake.
#pragma once

#include "sched/m.h"
#include "sched/policy.h"

namespace gort::detail {

/// How long an M may sit in blocking() with its P: while work waits, and while none does.
inline constexpr Nanos kSyscallGrace = 150 * kMicro;
inline constexpr Nanos kIdleSyscallGrace = 10 * kMilli;

/// With handoff off, a blocked M may be waiting for a lock that a held G owns. That deadlock would
/// be of the runtime's own making, so after this long the M loses its P all the same.
inline constexpr Nanos kReliefGrace = 100 * kMilli;

struct PSample {
  Mode mode = Mode::kUser;
  Lane lane = kOrdinary;
  bool pure = false;
  Nanos ran = 0;  ///< Since its slice began.
  Nanos guard = 0;
  Nanos length = 0;
  Nanos inSyscall = 0;
};

struct Pressure {
  bool woken = false;  ///< Woken Gs wait for this P.
  bool other = false;  ///< Other Gs do.
  bool stopping = false;
  bool heldGs = false;
  bool convoy = false;
};

struct Verdict {
  bool ask = false;      ///< Set the preemption flag.
  bool signal = false;   ///< And signal the thread, unless it is asleep.
  bool gently = false;   ///< But let it run on if it is inside libc.
  bool relieve = false;  ///< Take the P if the thread is asleep.
  bool retake = false;   ///< Take the P.
  bool stalled = false;  ///< The P is not about to poll, or to fire its timers.
  Nanos again = kNever;  ///< Look again after this long, even if nothing changes.
};

inline void judgeSyscall(const PSample& p, const Pressure& waiting, const Policy& policy,
                         Verdict& verdict) {
  const bool work = waiting.woken || waiting.other;
  Nanos grace = work ? kSyscallGrace : kIdleSyscallGrace;
  if (!policy.handoff) grace = waiting.heldGs ? kReliefGrace : kNever;
  if (waiting.stopping) grace = 0;
  verdict.retake = p.inSyscall >= grace;
  if (p.inSyscall < kSyscallGrace) {
    verdict.again = kSyscallGrace - p.inSyscall;
  } else {
    verdict.stalled = true;
    verdict.again = grace == kNever ? kNever : grace - p.inSyscall;
  }
}

inline Verdict judge(const PSample& p, const Pressure& waiting, const Policy& policy) {
  const bool work = waiting.woken || waiting.other || waiting.stopping;
  Nanos due = waiting.woken ? p.guard : waiting.other ? p.length : kNever;
  if (waiting.stopping) due = 0;

  Verdict verdict;
  verdict.ask = policy.preempts() && p.ran >= due;
  verdict.stalled = policy.demand() && p.ran >= p.guard;
  if (verdict.ask) {
    // A G that cannot be stopped is asked less and less often.
    verdict.again = std::clamp((p.ran - due) / 4, policy.firstSlice, policy.timeSlice);
  } else if (policy.preempts() && due != kNever) {
    verdict.again = due - p.ran;
  }
  if (policy.demand() && p.ran < p.guard) verdict.again = std::min(verdict.again, p.guard - p.ran);

  if (p.mode == Mode::kSyscall) judgeSyscall(p, waiting, policy, verdict);
  if (p.mode != Mode::kUser) return verdict;

  verdict.signal = verdict.ask && policy.signals();
  verdict.gently = verdict.ask && waiting.convoy && !waiting.woken && !waiting.stopping &&
                   p.lane > kOrdinary && p.ran - due < policy.probation;
  if (!work || !(policy.handoff || waiting.heldGs || waiting.stopping)) return verdict;
  // It may have blocked without saying so. The longer it has computed, the less likely that is.
  const bool unlikely =
      p.pure || p.lane > kOrdinary || (p.lane == kWoken && p.length > policy.firstSlice);
  const Nanos rarely = waiting.convoy && !p.pure ? 2 * policy.probation : policy.timeSlice;
  const Nanos first = policy.handoff || waiting.stopping ? policy.firstSlice : kReliefGrace;
  const bool early = verdict.ask || (waiting.convoy && p.lane > kOrdinary);
  verdict.relieve = p.ran >= first || (early && first == policy.firstSlice);
  const Nanos probe = p.ran < first ? first - p.ran : std::max(policy.firstSlice, p.ran / 2);
  verdict.again = std::min(verdict.again, unlikely ? std::max(probe, rarely) : probe);
  return verdict;
}

}  // namespace gort::detail
