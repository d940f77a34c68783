// Why a goroutine parks, and the last step of parking.
#pragma once

#include <cstdint>

namespace gort::detail {

struct G;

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

constexpr bool isLockWait(WaitReason reason) noexcept {
  return reason == WaitReason::kMutex || reason == WaitReason::kRwMutex;
}

enum class Park : bool { kResume, kSleep };

using Commit = Park (*)(G& self, void* argument) noexcept;

}  // namespace gort::detail
