// What sysmon does about one busy P: the one place that decides to stop a G that would go on, or to
// take the P from one that blocks.
// Go counterpart: the decisions in retake.
#pragma once

#include <utility>

#include "policy/modes.h"
#include "policy/turn.h"

namespace gort::detail {

/// How long an M may sit in blocking() with its P: while work waits, and while none does.
inline constexpr Nanos kSyscallGrace = 150 * kMicro;
inline constexpr Nanos kIdleSyscallGrace = 10 * kMilli;
/// The first of those, where calls are mostly brief and this one keeps its thread busy, as a large
/// sendfile now and then does. It is likely to end before another thread could help.
inline constexpr Nanos kBusySyscallGrace = 3 * kSyscallGrace;

/// With handoff off, a blocked M may be waiting for a lock that a held G owns. That deadlock would
/// be of the runtime's own making, so after this long the M loses its P all the same.
inline constexpr Nanos kHeldLockGrace = 100 * kMilli;

/// Where an M is, as far as its P is concerned.
enum class Mode : std::uint8_t {
  kRuntime,  ///< In the scheduler or a Section. Its P, if it has one, cannot be taken.
  kUser,     ///< In a goroutine's own code.
  kSyscall,  ///< In blocking().
  kLost,     ///< In a goroutine's code or in blocking(), and its P has been taken.
};

struct PSample {
  Mode mode = Mode::kUser;
  bool pure = false;
  Turn turn;
  Nanos ran = 0;  ///< Since its turn began.
  Nanos inSyscall = 0;
  bool mostlyBrief = false;  ///< The calls at that site.

  /// It will likely wait again before sysmon has anything to do.
  bool isYoung(const Modes& modes) const noexcept {
    return ran < std::min(turn.guard, modes.slices.first);
  }

  /// A G that has just been woken and seems to run long may only have lost its core. To watch the
  /// poller for that P, to stop the G or to take its P would only add threads to the crowd. But
  /// where Gs do hog or block, the crowd is our own, and an M gets its core back sooner if watched.
  bool mayLackACore(bool relaxed) const noexcept {
    return turn.guard != 0 && (mode == Mode::kSyscall ? mostlyBrief : relaxed);
  }
  /// Its thread has waited so long for one. A call that has hardly run then counts as none.
  void discount(Nanos waited) noexcept {
    ran -= waited;
    if (mode == Mode::kSyscall && ran < kBusySyscallGrace) mode = Mode::kRuntime;
  }
};

struct Pressure {
  Levels waiting = 0;         ///< For this P.
  bool onlySiblings = false;  ///< Those are all parts of the same job as its G.
  Nanos paceStep = kNever;    ///< Under a CPU quota, no turn lasts longer.
  bool stopping = false;
  bool heldGs = false;
  bool convoy = false;
};

struct Verdict {
  bool ask = false;             ///< Set the preemption flag.
  bool signal = false;          ///< And signal the thread, unless it is asleep.
  bool outsideLibc = false;     ///< But let it run on if it is inside libc.
  bool retakeIfAsleep = false;  ///< Take the P if the thread is asleep.
  bool retake = false;          ///< Take the P.
  bool stalled = false;         ///< The P is not about to poll, or to fire its timers.
  Nanos again = kNever;         ///< Check again after this long, even if nothing changes.
};

inline void judgeSyscall(const PSample& p, const Pressure& pressure, const Modes& modes,
                         Verdict& verdict) {
  const bool work = pressure.waiting != 0;
  Nanos grace = work ? kSyscallGrace : kIdleSyscallGrace;
  if (!modes.handoff) grace = pressure.heldGs ? kHeldLockGrace : kNever;
  if (pressure.stopping) grace = 0;
  verdict.retake = p.inSyscall >= grace;
  if (p.inSyscall < kSyscallGrace) {
    verdict.again = kSyscallGrace - p.inSyscall;
  } else if (grace == kSyscallGrace && p.mostlyBrief && p.inSyscall < kBusySyscallGrace) {
    verdict.retakeIfAsleep = std::exchange(verdict.retake, false);
    verdict.again = std::min(kSyscallGrace, kBusySyscallGrace - p.inSyscall);
  } else {
    verdict.stalled = true;
    verdict.again = grace == kNever ? kNever : grace - p.inSyscall;
  }
}

inline Verdict judge(const PSample& p, const Pressure& pressure, const Modes& modes) {
  const Slices turns = modes.turns();
  const Slices& slices = modes.slices;
  const Nanos allowed = std::max(p.turn.allowed(pressure.waiting, turns),
                                 pressure.onlySiblings ? turns.amongSiblings() : 0);
  const Nanos due = pressure.stopping ? 0 : std::min(allowed, pressure.paceStep);
  const Nanos untilFresh = p.turn.allowed(bit(0), turns) - p.ran;  // when new I/O could stop it

  Verdict verdict;
  verdict.ask = modes.preempts() && p.ran >= due;
  verdict.stalled = modes.demand() && untilFresh <= 0;
  if (verdict.ask) {
    // A G that cannot be stopped is asked less and less often.
    verdict.again = std::clamp((p.ran - due) / 4, slices.first, slices.full);
  } else if (modes.preempts() && due != kNever) {
    verdict.again = due - p.ran;
  }
  if (modes.demand() && untilFresh > 0) verdict.again = std::min(verdict.again, untilFresh);

  if (p.mode == Mode::kSyscall) judgeSyscall(p, pressure, modes, verdict);
  if (p.mode != Mode::kUser) return verdict;

  const bool resumed = p.turn.guard == 0;
  verdict.signal = verdict.ask && modes.signals();
  verdict.outsideLibc = verdict.ask && pressure.convoy && !pressure.stopping && resumed &&
                        firstOf(pressure.waiting) >= p.turn.choice.rank &&
                        (pressure.waiting & bit(0)) == 0 && p.ran - due < 5 * slices.first;
  if (pressure.waiting == 0 && !pressure.stopping) return verdict;
  if (!modes.handoff && !pressure.heldGs && !pressure.stopping) return verdict;
  // It may have blocked without saying so. The longer it has computed, the less likely that is.
  const bool unlikely = p.pure || resumed || (modes.demand() && p.ran >= slices.first);
  const Nanos rarely = pressure.convoy && !p.pure ? slices.convoyPeriod() : slices.full;
  const Nanos first = modes.handoff || pressure.stopping ? slices.first : kHeldLockGrace;
  const bool early = verdict.ask || (pressure.convoy && resumed);
  verdict.retakeIfAsleep = p.ran >= first || (early && first == slices.first);
  const Nanos probe = p.ran < first ? first - p.ran : std::max(slices.first, p.ran / 2);
  verdict.again = std::min(verdict.again, unlikely ? std::max(probe, rarely) : probe);
  return verdict;
}

}  // namespace gort::detail
