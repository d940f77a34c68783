// The one way to stop a goroutine until something happens, and to start it again.
// Go counterpart: gopark, goready.
#pragma once

#include <gort/internal/g_list.h>
#include <gort/internal/poller.h>
#include <gort/internal/section.h>
#include <gort/internal/wait_reason.h>

namespace gort::detail {

/// Leaves the goroutine's stack, then calls `commit` on the scheduler's, so that no waker can
/// resume a half-saved G. Once `commit` has published `self` it must not touch the G's frames
/// again. Call it in a Section that may move.
void park(G& self, WaitReason reason, Commit commit, void* argument) noexcept;

/// Makes a parked G runnable. From a goroutine, in a Section, it runs next on that P. From a plain
/// thread it joins the global queue.
void ready(G& g) noexcept;
/// The same for each, in order.
void ready(GList list) noexcept;

/// Makes the calling goroutine's scheduler poll `poller`, which must outlive it. Call it in a
/// Section, before the goroutine relies on an event.
void usePoller(G& self, Poller& poller) noexcept;

}  // namespace gort::detail
