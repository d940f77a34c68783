// pure(): a region in which a signal may switch the G, and the call that such a signal injects.
#include <gort/detail/regions.h>

#include "sched/step_aside.h"

namespace gort::detail {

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

/// What asyncPreempt calls. The signal handler has opened the Section, so that a second signal
/// cannot come between.
extern "C" [[gnu::used, gnu::visibility("hidden")]] void gort_preempted() noexcept {
  gort::detail::stepAside(*gort::detail::currentG(), gort::detail::MayMove::kYes);
}
