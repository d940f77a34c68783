// The one way to stop a goroutine until something happens, and to start it again.
// Go counterpart: gopark, goready.
#pragma once

#include <gort/internal/g_list.h>
#include <gort/internal/section.h>

#include <cstdint>

namespace gort::detail {

enum class WaitReason : std::uint8_t {
  kSleep,
  kSocketRead,
  kSocketWrite,
  kMutex,
  kRwMutex,
  kCond,
  kSemaphore,
  kWaitGroup,
  kChanSend,
  kChanRecv,
  kSelect,
};

constexpr bool isSocketWait(WaitReason reason) noexcept {
  return reason == WaitReason::kSocketRead || reason == WaitReason::kSocketWrite;
}

enum class Park : bool { kResume, kSleep };

using Commit = Park (*)(G& self, void* argument) noexcept;

/// Leaves the goroutine's stack, then calls `commit` on the scheduler's, so that no waker can
/// resume a half-saved G. Once `commit` has published `self` it must not touch the G's frames
/// again. Call it in a Section that may move.
void park(G& self, WaitReason reason, Commit commit, void* argument) noexcept;

/// Makes a parked G runnable. From a goroutine, in a Section, it runs next on that P. From a plain
/// thread it joins the global queue.
void ready(G& g) noexcept;
/// The same for each, in order.
void ready(GList list) noexcept;

}  // namespace gort::detail
