#include "sched/sched.h"

#include <utility>

#include "sched/kernel_hints.h"

extern "C" {
// The current run's scheduler. deploy/gdb/goroutines.py finds it by this name.
[[gnu::used]] constinit std::atomic<gort::detail::Sched*> gort_sched{nullptr};
}

namespace gort::detail {
namespace {

// [visit-or-see] A visitor counts itself and then looks; close() clears and then counts.
constinit std::atomic<int> visitors{0};
constinit std::uint16_t runs = 0;

}  // namespace

Sched::Sched(const Options& chosen)
    : policy(chosen),
      options(chosen),
      number(++runs),
      hintsKernel(chosen.shortKernelSlice && hasDefaultKernelPolicy()),
      stacks(*this, chosen.stackSize) {}

Sched::~Sched() {
  idleMs.clear();
  goneMs.clear();
  for (M* m = allMs.load(); m != nullptr;) delete std::exchange(m, m->nextOfAll);
}

Levels Sched::levelsWithWork() const noexcept {
  Levels levels = global.levels();
  for (const auto& p : allPs()) levels |= p->levels();
  return levels;
}

Nanos Sched::firstTimer() const noexcept {
  Nanos first = kNever;
  for (const auto& p : allPs()) first = std::min(first, p->timers.next());
  return first;
}

SchedLock::~SchedLock() {
  sched_.lock.unlock();
  for (std::size_t i = 0; i < rousing_; ++i) toRouse_[i]->rouse();
  if (interruptPoller_) detail::interruptPoller(sched_);
}

void SchedLock::post(Note& note) noexcept {
  if (!note.mark()) return;
  if (rousing_ < toRouse_.size()) {
    toRouse_[rousing_++] = &note;
  } else {
    note.rouse();
  }
}

void interruptPoller(Sched& sched) noexcept {
  // Both, since the waiting M may have chosen before the first socket was used.
  sched.standInPoller.post();
  if (Poller* poller = sched.poller.load()) poller->interrupt();
}

void usePoller(G& self, Poller& poller) noexcept {
  Sched& sched = *self.sched;
  if (sched.poller.load(std::memory_order_relaxed) != nullptr) return;
  sched.poller.store(&poller);
  sched.standInPoller.post();
  sched.alarm.ringNow();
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
