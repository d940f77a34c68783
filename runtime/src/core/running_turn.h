// The turn that is running on a P, for sysmon to judge. Gs that follow through `runnext` share one.
// Go counterpart: schedtick, inheritTime.
#pragma once

#include "core/g.h"
#include "policy/turn.h"

namespace gort::detail {

class RunningTurn {
 public:
  /// Ends a chain of Gs that wake each other, with no help from a clock or from preemption.
  static constexpr std::uint32_t kMostInherited = 64;

  // From any thread, which may get parts of two turns. The G checks again before it steps aside.

  std::uint64_t tick() const noexcept { return tick_; }
  /// 0 if the clock was not read; sysmon then times it from outside.
  Nanos start() const noexcept { return start_; }
  /// What its thread has lost of the time since, as far as it has been charged.
  Nanos lost() const noexcept { return lost_; }
  Turn terms() const noexcept { return {choice_, service_, guard_, left_, length_, credit_}; }
  Choice choice() const noexcept { return choice_; }
  bool isResumed() const noexcept { return guard_ == 0; }
  /// Dispatches from `runnext` in a row.
  std::uint32_t inherited() const noexcept { return inherited_; }

  // From sysmon.

  void askToEnd(std::uint64_t tick, Nanos ran) noexcept {
    ranWhenAsked_ = ran;
    askedTick_ = tick;
  }

  // From the M that has the P.

  void begin(const Turn& turn, Nanos now) noexcept {
    choice_ = turn.choice;
    service_ = turn.service;
    guard_ = turn.guard;
    left_ = turn.left;
    length_ = turn.length;
    credit_ = turn.credit;
    repeat(now);
  }
  /// Another on the same terms.
  void repeat(Nanos now) noexcept {
    ++tick_;
    start_ = now;
    lost_ = 0;
    inherited_ = 0;
  }
  void noteLost(Nanos time) noexcept { lost_ = lost_ + time; }
  /// Counts one more G from `runnext`, and returns whether it may have the rest of this turn.
  bool inherit(Nanos now) noexcept {
    const bool may = hasRest(now);
    ++inherited_;
    return may;
  }
  bool hasRest(Nanos now) const noexcept {
    return inherited_ + 1 < kMostInherited && !mustEnd() && (start_ == 0 || now - start_ < length_);
  }
  /// The P's next M must begin a turn, which sets the alarm.
  void close() noexcept { inherited_ = kMostInherited; }
  /// The P has nothing more to do, so the time from here on is no part of it.
  void stopTiming() noexcept { start_ = 0; }

  bool mustEnd() const noexcept { return askedTick_ == tick_; }
  Nanos ranWhenAsked() const noexcept { return ranWhenAsked_; }

 private:
  Relaxed<std::uint64_t> tick_, askedTick_;
  Relaxed<Nanos> start_, lost_;
  Relaxed<Choice> choice_{Choice{0, 0}};
  Relaxed<std::uint32_t> inherited_;
  Relaxed<Nanos> guard_, length_, service_, left_, credit_, ranWhenAsked_;
};

}  // namespace gort::detail
