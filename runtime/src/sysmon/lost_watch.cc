#include "sysmon/lost_watch.h"

#include <utility>

#include "preempt/signal.h"

namespace gort::detail {
namespace {

constexpr std::size_t kClocksPerLook = 16;

// More than a thread spends on waking and going back to sleep.
constexpr Nanos kComputing = 30 * kMicro;

// A thread that has been woken inside poll() also looks as if it ran, and a signal would fail its
// call. So leave alone one that takes little of the core and keeps going back to sleep.
bool needsStopping(M& m, Nanos used, Nanos elapsed) noexcept {
  if (used >= elapsed / 4) return true;
  const long sleeps = sleepsOf(m);
  return std::exchange(m.watch.sleeps, sleeps) == sleeps;
}

// A sleeper that has not taken its signal by then will take it before it leaves the kernel.
constexpr Nanos kSignalPatience = 100 * kMilli;

bool isStillLost(const M& m) noexcept {
  const Ownership::Seen seen = m.ownership.look();
  return seen == m.watch.lostAs && seen.mode() == Mode::kLost && m.syscallStart == 0;
}

void askToStop(Sched& sched, M& m) noexcept {
  m.spareLibc = false;
  m.preempt = true;
  if (sched.policy.signals() && signalM(m, m.watch.lostAs)) ++sched.signals;
}

}  // namespace

void LostWatch::pushBack(M& m) noexcept {
  m.watch.listed = true;
  m.watch.nextLost = nullptr;
  (count_++ == 0 ? head_ : tail_->watch.nextLost) = &m;
  tail_ = &m;
}

M& LostWatch::popFront() noexcept {
  M& m = *head_;
  head_ = m.watch.nextLost;
  m.watch.listed = false;
  --count_;
  return m;
}

void LostWatch::add(M& m) noexcept {
  m.watch.lostAs = m.ownership.look();
  m.watch.cpuTime = cpuTimeOf(m);
  m.watch.checkedAt = nanotime();
  m.watch.sleeps = -1;
  m.watch.stopAskedAt = 0;
  if (!m.watch.listed) pushBack(m);
}

bool LostWatch::check(Sched& sched, ThreadProbe& probe) noexcept {
  bool any = false;
  std::size_t clocks = 0;
  for (std::size_t left = count_; left > 0 && clocks < kClocksPerLook; --left) {
    M& m = popFront();
    if (!isStillLost(m)) continue;
    pushBack(m);
    ++clocks;
    const Nanos cpuTime = cpuTimeOf(m);
    if (cpuTime - m.watch.cpuTime < kComputing) continue;
    const Nanos now = nanotime();
    const Nanos used = cpuTime - std::exchange(m.watch.cpuTime, cpuTime);
    const Nanos elapsed = now - std::exchange(m.watch.checkedAt, now);
    if (!needsStopping(m, used, elapsed) || probe.isAsleep(m)) continue;
    any = true;
    askToStop(sched, m);
  }
  return any;
}

bool LostWatch::stopAll(Sched& sched, ThreadProbe& probe, Nanos now) noexcept {
  bool stopped = true;
  for (M* m = count_ > 0 ? head_ : nullptr; m != nullptr; m = m->watch.nextLost) {
    if (!isStillLost(*m)) continue;
    if (probe.isAsleep(*m)) {
      if (!sched.policy.signals() || probe.isInterruptible(*m)) continue;
      if (m->watch.stopAskedAt == 0) m->watch.stopAskedAt = now;
      if (now - m->watch.stopAskedAt >= kSignalPatience) continue;
    }
    askToStop(sched, *m);
    stopped = false;
  }
  return stopped;
}

}  // namespace gort::detail
