#pragma once

#include "sched/m.h"

namespace gort::detail {

/// On g0: takes back a G whose function has returned.
void retireG(M& m, G& g) noexcept;

}  // namespace gort::detail
