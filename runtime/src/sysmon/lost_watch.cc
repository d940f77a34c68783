#include "sysmon/lost_watch.h"

#include <utility>

namespace gort::detail {
namespace {

constexpr std::size_t kClocksPerCheck = 16;

// More than a thread spends on waking and going back to sleep.
constexpr Nanos kComputing = 30 * kMicro;

// How often lost Gs are asked again to stop with the world.
constexpr Nanos kStopPeriod = 200 * kMicro;

// A sleeper that has not taken its signal by then will take it before it leaves the kernel.
constexpr Nanos kSignalPatience = 100 * kMilli;

// A thread that has been woken inside poll() also seems to run, and a signal would fail its call.
// So leave alone one that takes little of the core and keeps going back to sleep.
bool needsStopping(Watch& watch, Nanos used, Nanos elapsed) noexcept {
  if (used >= elapsed / 4) return true;
  const long sleeps = sleepsOf(watch.m.thread);
  return std::exchange(watch.sleeps, sleeps) == sleeps;
}

bool isStillLost(const Watch& watch) noexcept {
  const Ownership::Seen seen = watch.m.ownership.sample();
  return seen == watch.lostAs && seen.mode() == Mode::kLost && watch.m.syscallStart == 0;
}

}  // namespace

void LostWatch::add(M& m, Nanos now) noexcept {
  Watch& watch = m.watch;
  watch.lostAs = m.ownership.sample();
  watch.cpuTime = m.thread.cpuTime();
  watch.checkedAt = nanotime();
  watch.sleeps = -1;
  watch.stopAskedAt = 0;
  if (!lost_.contains(watch)) lost_.pushBack(watch);
  lastNews_ = now;
}

void LostWatch::askToStop(M& m) noexcept {
  m.stop.ask(/*outsideLibc=*/false);
  if (sched_.settings.modes().signals() && m.stop.signal(m.thread, m.ownership, m.watch.lostAs)) {
    ++sched_.totals.signals;
  }
}

// Among the next few. Returns true if there was one.
bool LostWatch::stopThoseThatCompute() noexcept {
  bool any = false;
  std::size_t clocks = 0;
  for (std::size_t left = lost_.size(); left > 0 && clocks < kClocksPerCheck; --left) {
    Watch& watch = *lost_.popFront();
    if (!isStillLost(watch)) continue;
    lost_.pushBack(watch);
    ++clocks;
    const Nanos cpuTime = watch.m.thread.cpuTime();
    if (cpuTime - watch.cpuTime < kComputing) continue;
    const Nanos now = nanotime();
    const Nanos used = cpuTime - std::exchange(watch.cpuTime, cpuTime);
    const Nanos elapsed = now - std::exchange(watch.checkedAt, now);
    if (!needsStopping(watch, used, elapsed) || probe_.isAsleep(watch.m.thread, watch.cpuTime))
      continue;
    any = true;
    askToStop(watch.m);
  }
  return any;
}

// Returns true once none can take a step. A sleeper that a signal would fail with EINTR is left.
bool LostWatch::stopAll(Nanos now) noexcept {
  bool stopped = true;
  for (Watch* watch = lost_.front(); watch != nullptr; watch = watch->links.next) {
    if (!isStillLost(*watch)) continue;
    if (probe_.isAsleep(watch->m.thread, watch->cpuTime)) {
      if (!sched_.settings.modes().signals() || probe_.isInterruptible(watch->m.thread)) continue;
      if (watch->stopAskedAt == 0) watch->stopAskedAt = now;
      if (now - watch->stopAskedAt >= kSignalPatience) continue;
    }
    askToStop(watch->m);
    stopped = false;
  }
  return stopped;
}

Nanos LostWatch::check(Nanos now, bool busy) noexcept {
  if (sched_.world.awaitsLostGs()) {
    if (!stopAll(now)) return now + kStopPeriod;
    SchedLock lock(sched_);
    sched_.world.awaitLostGs(false);
    lock.post(sched_.world.stopped);
  }
  const Modes modes = sched_.settings.modes();
  // With every P idle, a lost G takes the core from nobody.
  if (lost_.empty() || !modes.preempts() || (!busy && !sched_.world.isStopping())) return kNever;
  if (now < checkAt_) return checkAt_;
  if (stopThoseThatCompute()) lastNews_ = now;
  const Nanos pause = std::max((now - lastNews_) / 4, modes.slices.checkDelay(/*relaxed=*/true));
  return checkAt_ = now + std::min(pause, modes.slices.full);
}

}  // namespace gort::detail
