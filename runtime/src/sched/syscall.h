// How a blocked M loses its P, in blocking() or in a goroutine's own code, and gets one back.
// Go counterpart: retake, exitsyscall.
#pragma once

#include <gort/internal/section.h>

#include "core/sched.h"

namespace gort::detail {

/// Hands off the P of an M that was `seen` in kUser or kSyscall. Returns false, having done
/// nothing, if the M has been in the runtime since.
bool retake(SchedLock& lock, M& m, Ownership::Seen seen) noexcept GORT_REQUIRES(schedLock);

/// Of a blocking call: its P is watched as other code is, watched closely, or handed off at once.
enum class Expect : std::uint8_t { kQuick, kAnything, kSlow };

/// From the runtime into a blocking call, for which a dump starts at `frame`.
void beginSyscall(G& g, void* frame, Expect expect) noexcept;
/// And back into the runtime. Returns false if the P has gone.
[[nodiscard]] bool endSyscall(G& g) noexcept;

/// In the runtime. Takes its old P, or any idle P, or else queues the G and waits to be picked.
/// `preempted`: it was stopped while it computed.
/// Returns false, still without a P, if the run is over.
[[nodiscard]] bool regainP(G& g, MayMove mayMove, bool preempted) noexcept;

/// The same, but never returns without a P.
[[gnu::cold]] void regainPOrStop(G& g, MayMove mayMove) noexcept;

/// The last step of regainP() for a G that may move, on g0.
void queueWithoutP(M& m, G& g) noexcept;

}  // namespace gort::detail
