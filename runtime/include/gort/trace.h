// The scheduler's events, as they happen. Nothing is recorded unless a Trace is alive.
#pragma once

#include <gort/deadline.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace gort {

/// A name for what a goroutine is doing, such as a route. Cheap to copy, and valid for ever.
class Label {
 public:
  /// The empty name, which a new goroutine has.
  constexpr Label() noexcept = default;
  /// Equal names give equal labels. Make them ahead of time, since this takes a lock.
  /// Throws: std::length_error beyond 65,535 different names in the process.
  explicit Label(std::string_view name);

  std::string_view name() const noexcept;
  bool operator==(const Label&) const = default;

 private:
  std::uint16_t index_ = 0;
};

/// Labels the calling goroutine until the next call. Does nothing on a plain thread.
void setLabel(Label label) noexcept;

struct TraceEvent {
  enum class Kind {
    kWake,     ///< `goroutine` became runnable. See `cause`.
    kRun,      ///< It got `proc`, until one of the next six for that P. See level().
    kPark,     ///< It waits. See reason().
    kYield,    ///< It gave way of its own accord.
    kExit,     ///< It ended.
    kSwitch,   ///< It was preempted, and left its thread.
    kHold,     ///< It was preempted, and kept its thread.
    kHandoff,  ///< It blocks its thread, which has lost the P.
    kBlock,    ///< It entered blocking().
    kUnblock,  ///< It left blocking() with the P that it had.
    kLabel,    ///< It took on `label`.
    kSteal,    ///< `proc` took work from the P numbered `other`.
    kLevel,    ///< Its turn ended, and it goes on in another. See level().
  };
  enum class Cause {
    kNone,
    kSpawn,      ///< It is new. `other` started it, or a plain thread if that is 0.
    kGoroutine,  ///< `other` woke it, or a plain thread if that is 0.
    kNetpoll,
    kTimer,
    kUnblocked,  ///< Its thread has stopped blocking, and needs a P.
  };

  Clock::time_point time;
  std::uint64_t goroutine = 0;
  std::uint64_t other = 0;
  std::int32_t thread = -1;  ///< Snapshot::Thread::id of the M that runs `goroutine`, or -1.
  std::int16_t proc = -1;    ///< Where it happened; -1 if on no P.
  Label label;               ///< Of `goroutine`.
  Kind kind = Kind::kWake;
  Cause cause = Cause::kNone;

  /// For kPark: what it waits for, as dumps name it. Otherwise empty.
  std::string_view reason() const noexcept;
  /// For kRun and kLevel: the level that it runs in. Otherwise 0.
  int level() const noexcept {
    return kind == Kind::kRun || kind == Kind::kLevel ? static_cast<int>(other) : 0;
  }
};

/// Records events while it lives, in a ring of fixed size for each P. Any number may live at once.
/// It needs no P, and one thread or goroutine at a time may use it. It may begin before run().
class Trace {
 public:
  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// The events since the last call, ordered by time. Call it every 50 ms or so to lose none.
  std::vector<TraceEvent> take();

  /// How many events were overwritten before take() came for them.
  std::uint64_t lost() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Traces for `length`, and hands `write` the result piece by piece, in the Trace Event JSON that
/// Perfetto and chrome://tracing open. Ends early if `write` returns false. Waits.
void writeTrace(Duration length, const std::function<bool(std::string_view)>& write);

}  // namespace gort
