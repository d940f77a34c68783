#include "time/timers.h"

#include <mutex>

#include "sched/idle.h"

namespace gort::detail {
namespace {

// Half a ring, so that a mass of timers neither spills nor keeps the lock for long.
constexpr int kBatch = 128;

}  // namespace

void Timers::publish() noexcept {
  next_ = timers_.empty() ? kNever : timers_.begin()->when_;
  size_ = timers_.size();
}

bool Timers::add(Timer& timer, Nanos when) noexcept {
  const std::lock_guard held(lock_);
  const bool first = when < next_;
  timer.when_ = when;
  timer.home_.store(this, std::memory_order_release);
  timers_.insert(timers_.end(), timer);  // most come in order
  publish();
  return first;
}

bool Timers::remove(Timer& timer) noexcept {
  const std::lock_guard held(lock_);
  if (timer.home_.load(std::memory_order_relaxed) != this) return false;
  timers_.erase(timers_.iterator_to(timer));
  timer.home_.store(nullptr, std::memory_order_release);
  publish();
  return true;
}

GList Timers::fire(Nanos now) noexcept {
  GList woken;
  if (next_ > now) return woken;
  const std::lock_guard held(lock_);
  for (int i = 0; i < kBatch && !timers_.empty() && timers_.begin()->when_ <= now; ++i) {
    Timer& timer = *timers_.begin();
    timers_.erase(timers_.begin());
    timer.when_ = timer.fire_(timer, now, woken);
    if (timer.when_ != kNever) {
      timers_.insert(timer);
    } else {
      timer.home_.store(nullptr, std::memory_order_release);  // [timer-home] it may be gone now
    }
  }
  publish();
  return woken;
}

void Timers::clear() noexcept {
  const std::lock_guard held(lock_);
  timers_.clear_and_dispose(
      [](Timer* timer) { timer->home_.store(nullptr, std::memory_order_release); });
  publish();
}

void Timer::start(Nanos when) noexcept {
  if (const G* g = currentG()) {
    Sched& sched = *g->sched;
    if (!g->m->p->timers.add(*this, when)) return;
    wakeForTimer(sched, when);
    sched.alarm.attend();
    return;
  }
  const Visit visit;
  GORT_CHECK(visit.sched() != nullptr, "a timer was started outside gort::run");
  Sched& sched = *visit.sched();
  if (!sched.allPs().front()->timers.add(*this, when)) return;
  wakeForTimer(sched, when);
  sched.alarm.notify();
}

bool Timer::stop() noexcept {
  const auto remove = [this] {
    Timers* home = home_.load(std::memory_order_acquire);  // [timer-home]
    return home != nullptr && home->remove(*this);
  };
  if (currentG() != nullptr) return remove();
  const Visit visit;  // run() clears the timers, waits for visitors, and only then frees them
  return remove();
}

}  // namespace gort::detail
