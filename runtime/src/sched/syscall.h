// What a G does when it finds that its M has lost its P, in blocking() or in its own code.
#pragma once

#include "sched/m.h"

namespace gort::detail {

class SchedLock;

/// Hands off the P of an M whose G blocks. The caller is that M, or has won its ownership word.
void loseP(SchedLock& lock, M& m) noexcept;

/// In the runtime. Takes its old P, or any idle P, or else queues the G and waits to be picked.
/// `preempted`: it was stopped while it computed.
/// Returns false, still without a P, if the run is over.
[[nodiscard]] bool regainP(G& g, MayMove mayMove, bool preempted) noexcept;

/// The same, but never returns without a P.
[[gnu::cold]] void regainPOrStop(G& g, MayMove mayMove) noexcept;

/// The last step of regainP() for a G that may move, on g0.
void queueWithoutP(M& m, G& g) noexcept;

}  // namespace gort::detail
