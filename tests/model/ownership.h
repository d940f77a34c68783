// The shipped ownership word, on the model's atomics.
#pragma once

#include "core/ownership.h"
#include "model/shared.h"

namespace gort::model {

using detail::Mode;
using Ownership = detail::BasicOwnership<ModelSync>;

/// enterRuntime(), for the protocols that rely on its being a full barrier. The fence stands for
/// fenceAfterAtomic().
inline bool crossIn(Ownership& ownership) {
  const bool keptP = ownership.enterRuntime();
  fullFence();
  return keptP;
}

}  // namespace gort::model
