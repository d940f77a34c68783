#include "sched/g.h"

#include "base/futex.h"
#include "sched/service.h"
#include "trace/observe.h"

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

GList wakeAll(const Sched& sched, GList parked, Cause cause, const P* p) noexcept {
  GList woken;
  const Nanos now = parked.empty() ? 0 : nanotime();
  while (G* g = parked.popFront()) {
    if (g->sched != &sched) continue;
    g->wake();
    forgiveWait(sched.policy, *g, now);
    observeWake(*g, cause, p, now);
    woken.pushBack(*g);
  }
  return woken;
}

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

bool inGoroutine() noexcept { return currentG() != nullptr; }

void GList::pushBack(G& g) noexcept {
  g.link = nullptr;
  (head_ != nullptr ? tail_->link : head_) = &g;
  tail_ = &g;
  ++size_;
}

void GList::pushFront(G& g) noexcept {
  g.link = head_;
  if (head_ == nullptr) tail_ = &g;
  head_ = &g;
  ++size_;
}

G* GList::popFront() noexcept {
  G* g = head_;
  if (g != nullptr) {
    head_ = g->link;
    --size_;
  }
  return g;
}

void GList::splice(GList& other) noexcept {
  if (other.empty()) return;
  (head_ != nullptr ? tail_->link : head_) = other.head_;
  tail_ = other.tail_;
  size_ += other.size_;
  other = {};
}

G* GList::extract(const G* only) noexcept {
  for (G *before = nullptr, *g = head_; g != nullptr; before = g, g = g->link) {
    if (only != nullptr ? g != only : !g->held) continue;
    (before != nullptr ? before->link : head_) = g->link;
    if (tail_ == g) tail_ = before;
    --size_;
    return g;
  }
  return nullptr;
}

}  // namespace gort::detail
