#include "sync/waiter.h"

#include "core/sched.h"

namespace gort::detail {

WaitNode* claimFront(WaitList& list) noexcept {
  while (WaitNode* node = list.popFront()) {
    if (node->waiter->claim(*node)) return node;
  }
  return nullptr;
}

WaitList claimAll(WaitList& list) noexcept {
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  return claimUpTo(list, most);
}

WaitList claimUpTo(WaitList& list, std::int64_t& most) noexcept {
  WaitList claimed;
  for (; most > 0; --most) {
    WaitNode* node = claimFront(list);
    if (node == nullptr) break;
    claimed.pushBack(*node);
  }
  return claimed;
}

void wakeClaimed(WaitList claimed) noexcept {
  GList parked;
  while (WaitNode* node = claimed.popFront()) {
    if (G* g = node->waiter->release()) parked.pushBack(*g);
  }
  ready(parked);
}

Waiter::Waiter(const Deadline& by, bool contested) noexcept
    : Timer(onTimer), g_(currentG()), until_(toNanos(by.at())) {
  const bool stoppable = by.stopToken().stop_possible();
  contested_ = contested || stoppable || until_ != kNever;
  if (stoppable) addStopCallback(by.stopToken());
}

// Both are out of line, since stop_callback compares thread ids, which the compiler thinks
// constant.
[[gnu::noinline]] void Waiter::addStopCallback(const std::stop_token& token) noexcept {
  onStop_.emplace(token, OnStop{this});
}
[[gnu::noinline]] void Waiter::dropStopCallback() noexcept { onStop_.reset(); }

void Waiter::OnStop::operator()() const noexcept {
  const Section section(MayMove::kNo);
  if (waiter->claimAs(kStop)) waiter->wake();
}

Nanos Waiter::onTimer(Timer& self, Nanos, GList& woken) noexcept {
  auto& waiter = static_cast<Waiter&>(self);
  if (G* g = waiter.claimAs(kTimeout) ? waiter.release() : nullptr) woken.pushBack(*g);
  return kNever;
}

bool Waiter::claimAs(Claim claim) noexcept {
  Claim expected = kOpen;
  return claim_.compare_exchange_strong(expected, claim, std::memory_order_relaxed);
}

bool Waiter::claim(WaitNode& through) noexcept {
  // One that has been abandoned must not take a lock or a value.
  if (g_ != nullptr && g_->sched->world.isOver()) return false;
  if (contested_ && !claimAs(kWaker)) return false;
  through_ = &through;
  return true;
}

G* Waiter::release() noexcept {
  G* g = g_;
  if (g != nullptr && !contested_) return g;
  // [waiter-release] Publishes the outcome, and learns whether the waiter has gone to sleep.
  if (phase_.exchange(kReleased, std::memory_order_acq_rel) != kAsleep) return nullptr;
  if (g == nullptr) futexWake(&phase_);
  return g;
}

void Waiter::sleepAsGoroutine(WaitReason reason) noexcept {
  if (until_ != kNever) {
    if (nanotime() >= until_ && claimAs(kTimeout)) return;
    start(until_);
  }
  const Commit commit = [](G&, void* phase) noexcept {
    std::uint32_t expected = kAwake;  // [waiter-release]
    const bool asleep = static_cast<std::atomic<std::uint32_t>*>(phase)->compare_exchange_strong(
        expected, kAsleep, std::memory_order_acq_rel);
    return asleep ? Park::kSleep : Park::kResume;
  };
  park(*g_, reason, commit, &phase_);
  if (until_ != kNever) stop();
}

void Waiter::sleepAsThread() noexcept {
  std::uint32_t expected = kAwake;
  if (!phase_.compare_exchange_strong(expected, kAsleep, std::memory_order_acquire)) return;
  for (Nanos until = until_; phase_.load(std::memory_order_acquire) == kAsleep;) {
    if (futexWait(phase_, kAsleep, until)) continue;
    if (claimAs(kTimeout)) return;
    until = kNever;  // the claimant is about to release us
  }
}

std::errc Waiter::wait(WaitReason reason, std::atomic<bool>* lock) noexcept {
  if (g_ != nullptr && !contested_) {
    const Commit commit = [](G&, void* taken) noexcept {
      spinUnlock(*static_cast<std::atomic<bool>*>(taken));
      return Park::kSleep;
    };
    park(*g_, reason, commit, lock);
    return {};
  }
  if (lock != nullptr) spinUnlock(*lock);
  if (g_ != nullptr) {
    sleepAsGoroutine(reason);
  } else {
    sleepAsThread();
  }
  switch (claim_.load(std::memory_order_relaxed)) {
    case kTimeout:
      return std::errc::timed_out;
    case kStop:
      return std::errc::operation_canceled;
    default:
      return {};
  }
}

std::error_code waitIn(WaitQueue& queue, WaitNode& node, WaitReason reason) noexcept {
  if (!queue.list.contains(node)) queue.list.pushBack(node);
  const std::errc error = node.waiter->wait(reason, &queue.lock);
  if (error == std::errc()) return {};
  spinLock(queue.lock);
  unlink(queue.list, node);
  spinUnlock(queue.lock);
  return std::make_error_code(error);
}

}  // namespace gort::detail
