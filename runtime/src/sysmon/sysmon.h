#pragma once

#include "sched/sched.h"

namespace gort::detail {

/// The body of sysmon's thread. Returns at its first look after `quit` is set.
void sysmon(Sched& sched, const std::atomic<bool>& quit) noexcept;

}  // namespace gort::detail
