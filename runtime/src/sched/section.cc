#include "sched/section.h"

#include <gort/detail/errno.h>

namespace gort::detail {

Section::Section(MayMove mayMove) noexcept : g_(currentG()), mayMove_(mayMove) {
  if (g_ == nullptr) return;
  if (g_->sections == 0) {
    enterRuntime(*g_, mayMove);
  } else {
    ++g_->sections;
  }
}

Section::~Section() {
  if (g_ == nullptr) return;
  if (g_->sections == 1) {
    leaveRuntime(*g_, mayMove_);
  } else {
    --g_->sections;
  }
}

void lockContended(std::atomic<bool>& flag) noexcept {
  Backoff backoff;
  while (flag.load(std::memory_order_relaxed) || flag.exchange(true, std::memory_order_acquire)) {
    backoff.pause();
  }
}

bool inGoroutine() noexcept { return currentG() != nullptr; }

int procHint() noexcept {
  const G* g = currentG();
  const P* p = g != nullptr ? g->m->p.get() : nullptr;
  return p != nullptr ? p->id : 0;
}

int procCountHint() noexcept {
  const G* g = currentG();
  return g != nullptr ? g->sched->procs.count() : 1;
}

[[gnu::noinline]] int* errnoAddress() noexcept {
  asm volatile("" ::: "memory");  // or the optimiser would learn that this function is constant too
  return __errno_location();
}

}  // namespace gort::detail
