#include "preempt/preempt.h"

#include <gort/detail/regions.h>

#include "preempt/hold.h"
#include "sched/context.h"
#include "sched/p.h"
#include "sched/section.h"
#include "sched/slice.h"

namespace gort::detail {
namespace {

// Returns false, without a P, if the run has ended meanwhile.
bool stepAside(G& g, MayMove mayMove) noexcept {
  const bool hasP = crossIn(g);
  M& m = *g.m;
  m.preempt = false;
  if (!hasP) return regainP(g, mayMove, true);
  if (m.p->preemptTick != m.p->slice.tick) return true;  // meant for an earlier slice
  if (!endSlice(m, g)) return true;
  if (mayMove == MayMove::kNo) return hold(g);
  ++g.preemptions;
  handBack(g, Handback::Why::kPreempt);
  return true;
}

}  // namespace

void servePreempt(G& g, MayMove mayMove) noexcept {
  while (crossOut(g, stepAside(g, mayMove) ? Mode::kUser : Mode::kLost)) {
  }
}

PureRegion::PureRegion() noexcept : g_(currentG()) {
  if (g_ != nullptr) ++g_->pure;
  signalFence();
}

PureRegion::~PureRegion() {
  signalFence();
  if (g_ != nullptr) --g_->pure;
  signalFence();
}

}  // namespace gort::detail

extern "C" {

/// What asyncPreempt calls. The signal handler has opened the Section, so that a second signal
/// cannot come between.
[[gnu::used, gnu::visibility("hidden")]] void gort_preempted() noexcept {
  gort::detail::servePreempt(*gort::detail::currentG(), gort::detail::MayMove::kYes);
}
}
