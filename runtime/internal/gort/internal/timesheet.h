// Where a goroutine's wall time goes, as a list of spans with no gap between them.
//
// Invariant: while it is linked, it belongs to whoever owns the G, as the G's plain fields do. The
// G itself reads it in a Section, or after unlink().
#pragma once

#include <gort/internal/nanos.h>

#include <array>
#include <span>

namespace gort::detail {

enum class Phase : std::uint8_t {
  // Waits for a P. The first two come before a goroutine knows of its work.
  kAccept,
  kPoll,
  kQueued,
  kPreempted,

  kThrottled,
  kPipeline,  ///< Behind an earlier request of its connection.
  kRunning,
  kOffCpu,  ///< It has a P, but the kernel or the hypervisor runs something else.
  kBlocked,
  kThreadLock,

  // Parked.
  kMutex,
  kRequest,  ///< For more of it from the client.
  kReply,    ///< For the client to take it.
  kSleep,
  kSocketRead,
  kSocketWrite,
  kCond,
  kSemaphore,
  kWaitGroup,
  kChanSend,
  kChanRecv,
  kSelect,
};
inline constexpr std::size_t kPhases = static_cast<std::size_t>(Phase::kSelect) + 1;

constexpr bool waitsForP(Phase phase) noexcept { return phase <= Phase::kPreempted; }
constexpr bool isParked(Phase phase) noexcept { return phase >= Phase::kMutex; }

struct PhaseTimes {
  std::array<Nanos, kPhases> all;

  Nanos& operator[](Phase phase) noexcept { return all[static_cast<std::size_t>(phase)]; }
  Nanos operator[](Phase phase) const noexcept { return all[static_cast<std::size_t>(phase)]; }
  /// Of the phases from `first` to `last`.
  Nanos sum(Phase first, Phase last) const noexcept {
    Nanos total = 0;
    for (auto i = static_cast<std::size_t>(first); i <= static_cast<std::size_t>(last); ++i) {
      total += all[i];
    }
    return total;
  }
};

/// Most of it stays untouched, so that one for each request costs a few stores.
class Timesheet {
 public:
  /// It lasts until the next begins.
  struct Span {
    Nanos from;
    Phase phase;
    bool merged;  ///< It stands for several, of which the longer part had that phase.
  };
  static constexpr std::size_t kSpans = 32;

  Timesheet() noexcept {}  // NOLINT: see above

  void begin(Phase first, Nanos at) noexcept {
    spans_[0] = {at, first, false};
    count_ = 1;
    anyMerged_ = false;
    sentAt_ = 0;
  }
  void enter(Phase next, Nanos at) noexcept {
    if (last().phase == next) return;
    if (count_ == kSpans) mergeShortest();
    spans_[count_] = {std::max(at, last().from), next, false};
    ++count_;
  }
  /// What had been entered as running was `phase` for so long, as far as there is that much.
  void amend(Phase phase, Nanos length, Nanos now) noexcept {
    if (last().phase == Phase::kRunning) enter(phase, now - length);
  }
  /// Forgets what came after `end`, unless that has been merged. Returns where it ends now.
  Nanos cut(Nanos end) noexcept;

  std::span<const Span> spans() const noexcept { return {spans_.data(), count_}; }
  const Span& last() const noexcept { return spans_[count_ - 1]; }
  /// Exact, merged spans too. They add up to the time from the first span to `end`.
  PhaseTimes times(Nanos end) const noexcept;

  /// From now on the scheduler enters what happens to the calling goroutine, which must be running.
  /// Does nothing on a plain thread.
  void link() noexcept;
  /// From the same goroutine, if it is linked at all.
  void unlink() noexcept;
  /// Whether it has been linked by the caller. Any goroutine may ask.
  bool isCallers() const noexcept;
  /// Of the last to link it; 0 if none has.
  std::uint64_t goroutine() const noexcept { return goroutine_; }
  /// When that last handed bytes to a socket; 0 if it has not.
  Nanos sentAt() const noexcept { return sentAt_; }

  // For the runtime.
  Timesheet* older() const noexcept { return older_; }
  void noteSend(Nanos now) noexcept { sentAt_ = now; }

 private:
  void mergeShortest() noexcept;

  Timesheet* older_ = nullptr;  // of the same G
  std::uint64_t goroutine_ = 0;
  Nanos sentAt_;
  std::uint32_t count_;
  bool anyMerged_;
  std::array<Span, kSpans> spans_;
  PhaseTimes merged_;  // if anyMerged_
};

/// In a Section, right before the system call: after it, the thread may not run for a long time.
/// With 0 it reads the clock, if there is a timesheet.
void noteSend(Nanos now = 0) noexcept;

/// Brings the caller's timesheets up to date with the time that its thread has lost.
void settleTimesheets() noexcept;

/// While one lives, the calling goroutine's parks are entered under another name. Not those for a
/// lock.
class [[nodiscard]] ParkedOn {
 public:
  explicit ParkedOn(Phase phase) noexcept;
  ~ParkedOn();
  ParkedOn(const ParkedOn&) = delete;
  ParkedOn& operator=(const ParkedOn&) = delete;

 private:
  Phase before_ = Phase::kRunning;
};

/// How the netpoller woke a goroutine.
struct WakeUp {
  Nanos readyAt = 0;   ///< When its socket became ready, within kPollError; 0 if that is unknown.
  Nanos polledAt = 0;  ///< 0 if there was no such wake-up.
  Nanos ranAt = 0;
};
inline constexpr Nanos kPollError = 400 * kMicro;

/// The caller's last, since the last call.
WakeUp takeWakeUp() noexcept;

}  // namespace gort::detail
