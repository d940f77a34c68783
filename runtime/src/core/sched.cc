#include "core/sched.h"

extern "C" {
// The current run's scheduler. deploy/gdb/goroutines.py finds it by this name.
[[gnu::used]] constinit std::atomic<gort::detail::Sched*> gort_sched{nullptr};
}

namespace gort::detail {
namespace {

// [visit-or-see] A visitor counts itself and then reads; close() clears and then counts.
constinit std::atomic<int> visitors{0};
constinit std::uint16_t runs = 0;

}  // namespace

Settings::Settings(const Options& chosen) noexcept
    : preempt(chosen.preempt),
      handoff(chosen.handoff),
      hintsKernel(chosen.shortKernelSlice && Thread::hasDefaultPolicy()),
      run(++runs),
      slices{std::min(chosen.firstSlice, chosen.timeSlice).count(), chosen.timeSlice.count()},
      options(chosen) {}

Sched::Sched(const Options& chosen)
    : settings(chosen), threads(chosen.maxThreads), stacks(*this, chosen.stackSize) {}

Levels Sched::levelsWithWork() const noexcept {
  Levels levels = global.levels();
  for (const auto& p : procs.all()) levels |= p->queue.levels();
  return levels;
}

Nanos Sched::firstTimer() const noexcept {
  Nanos first = kNever;
  for (const auto& p : procs.all()) first = std::min(first, p->timers.next());
  return first;
}

bool Sched::needsPacing() const noexcept {
  if (pacing.step() == kNever || !settings.demand()) return false;
  std::size_t timers = 0;
  for (const auto& p : procs.all()) timers += p->timers.size();
  return timers > (pacing.hasTimer() ? 1 : 0) ||
         total(&Counters::netpollParks) > total(&Counters::netpollWakes);
}

std::uint64_t Sched::total(Counter Counters::*counter) const noexcept {
  std::uint64_t sum = 0;
  for (const auto& p : procs.all()) sum += p->counters.*counter;
  return sum;
}

SchedLock::~SchedLock() {
  schedLock.unlock();
  for (std::size_t i = 0; i < rousing_; ++i) toRouse_[i]->rouse();
  if (interruptPoller_) sched_.netpoll.interrupt();
}

void SchedLock::post(Note& note) noexcept {
  if (!note.mark()) return;
  if (rousing_ < toRouse_.size()) {
    toRouse_[rousing_++] = &note;
  } else {
    note.rouse();
  }
}

Visit::Visit() noexcept {
  visitors.fetch_add(1);
  sched_ = gort_sched.load();
}

Visit::~Visit() { visitors.fetch_sub(1, std::memory_order_release); }

void Visit::open(Sched& sched) noexcept { gort_sched.store(&sched); }

void Visit::close() noexcept {
  gort_sched.store(nullptr);
  for (Backoff backoff; visitors.load() != 0;) backoff.pause();
}

}  // namespace gort::detail
