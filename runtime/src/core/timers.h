// One P's timers. Any thread may stop one, and any M that has a P may fire those that are due.
//
// Not chosen: a heap in an array, which would have to grow inside the scheduler.
#pragma once

#include <gort/internal/timer.h>

#include <boost/intrusive/set.hpp>

#include "base/atomics.h"
#include "os/futex.h"

namespace gort::detail {

class Timers {
 public:
  /// kNever if there is none. From any thread.
  Nanos next() const noexcept { return next_; }
  std::size_t size() const noexcept { return size_; }

  /// Returns true if it is now the first.
  bool add(Timer& timer, Nanos when) noexcept;
  /// From whichever P has it. Returns true if it was still to come.
  static bool remove(Timer& timer) noexcept;

  /// Fires those that are due, up to a batch, and returns their parked Gs in order.
  GList fire(Nanos now) noexcept;

  /// Drops them all unfired.
  void clear() noexcept;

 private:
  struct Earlier {
    bool operator()(const Timer& a, const Timer& b) const noexcept { return a.when_ < b.when_; }
  };
  void publish() noexcept GORT_REQUIRES(lock_);

  Relaxed<Nanos> next_{kNever};
  Relaxed<std::size_t> size_;
  Lock lock_;
  boost::intrusive::multiset<Timer, boost::intrusive::compare<Earlier>> timers_
      GORT_GUARDED_BY(lock_);
};

}  // namespace gort::detail
