#include "core/g.h"

#include "os/futex.h"

extern "C" {
// Only the assembly in arch/ touches it, so no compiler can keep its address across a switch.
[[gnu::used, gnu::visibility("hidden")]] thread_local void* gort_current_g = nullptr;
}

namespace gort::detail {

void G::wakeAfterTrim() noexcept {
  for (Backoff backoff;; backoff.pause()) {
    GState seen = GState::kWaiting;
    if (state.compare_exchange_strong(seen, GState::kRunnable)) return;
    GORT_CHECK(seen == GState::kTrimming, "woke a goroutine that was not waiting");
  }
}

void append(GList& list, G& g) noexcept { list.pushBack(g); }

std::string_view nameOf(WaitReason reason) noexcept {
  switch (reason) {
    using enum WaitReason;
    case kSleep:
      return "sleep";
    case kSocketRead:
      return "socket read";
    case kSocketWrite:
      return "socket write";
    case kMutex:
      return "Mutex";
    case kRwMutex:
      return "RwMutex";
    case kCond:
      return "Cond";
    case kSemaphore:
      return "Semaphore";
    case kWaitGroup:
      return "WaitGroup";
    case kChanSend:
      return "chan send";
    case kChanRecv:
      return "chan receive";
    case kSelect:
      return "select";
  }
  return "waiting";
}

}  // namespace gort::detail
