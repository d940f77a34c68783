#pragma once

#include <gort/internal/clock.h>
#include <gort/internal/g_list.h>

#include <atomic>
#include <boost/intrusive/set_hook.hpp>

namespace gort::detail {

class Timers;

/// A call at a set time, kept by the P that started it. It allocates nothing.
/// start() and stop() must not overlap each other, and need a Section.
class Timer : public boost::intrusive::set_base_hook<
                  boost::intrusive::link_mode<boost::intrusive::normal_link>> {
 public:
  /// Runs inside the scheduler, under the lock of its P's timers. Adds the parked Gs to wake to
  /// `woken`, and returns when to fire again: after `now`, or kNever.
  using Fire = Nanos (*)(Timer& self, Nanos now, GList& woken) noexcept;

  explicit Timer(Fire fire) noexcept : fire_(fire) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// The timer must be stopped. From a plain thread, run() must be running.
  void start(Nanos when) noexcept;

  /// Afterwards the call is not running and will not. Returns true if it was still to come.
  bool stop() noexcept;

  /// False once stopped or fired for the last time, or when its run() has ended.
  bool pending() const noexcept { return home_.load(std::memory_order_acquire) != nullptr; }

 private:
  friend class Timers;

  Fire fire_;
  Nanos when_ = 0;
  std::atomic<Timers*> home_{nullptr};  // [timer-home] cleared last, under the home's lock
};

}  // namespace gort::detail
