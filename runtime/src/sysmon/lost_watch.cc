#include "sysmon/lost_watch.h"

#include "preempt/signal.h"

namespace gort::detail {
namespace {

constexpr std::size_t kClocksPerLook = 16;

// More than a thread spends on waking and going back to sleep.
constexpr Nanos kComputing = 30 * kMicro;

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
  if (!m.watch.listed) pushBack(m);
}

bool LostWatch::check(Sched& sched, ThreadProbe& probe) noexcept {
  bool any = false;
  std::size_t clocks = 0;
  for (std::size_t left = count_; left > 0 && clocks < kClocksPerLook; --left) {
    M& m = popFront();
    const Ownership::Seen seen = m.ownership.look();
    if (seen != m.watch.lostAs || seen.mode() != Mode::kLost || m.syscallStart != 0) continue;
    pushBack(m);
    ++clocks;
    const Nanos cpuTime = cpuTimeOf(m);
    if (cpuTime - m.watch.cpuTime < kComputing) continue;
    const bool asleep = probe.isAsleep(m);
    m.watch.cpuTime = cpuTime;
    if (asleep) continue;
    any = true;
    m.spareLibc = false;
    m.preempt = true;
    if (sched.policy.signals && signalM(m, seen)) ++sched.signals;
  }
  return any;
}

}  // namespace gort::detail
