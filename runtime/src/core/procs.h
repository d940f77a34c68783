// Every P, and those that are idle.
// Go counterpart: allp, pidleget, pidleput.
#pragma once

#include <memory>
#include <span>

#include "core/p.h"
#include "core/sched_lock.h"

namespace gort::detail {

class Procs {
 public:
  /// Every P that has ever been in use. Those past count() may still have timers.
  std::span<const std::unique_ptr<P>> all() const noexcept {
    return {all_.data(), made_.load(std::memory_order_acquire)};
  }
  /// Changes while the world is stopped.
  int count() const noexcept { return count_; }
  int idle() const noexcept { return idleCount_; }
  int busy() const noexcept { return count_ - idleCount_; }

  /// Null if there is none.
  P* takeIdle(P* preferred) noexcept GORT_REQUIRES(schedLock) {
    P* p = preferred != nullptr && idle_.contains(*preferred) ? preferred : idle_.front();
    if (p == nullptr) return nullptr;
    idle_.remove(*p);
    --idleCount_;
    return p;
  }
  void putIdle(P& p) noexcept GORT_REQUIRES(schedLock) {
    idle_.pushFront(p);
    ++idleCount_;
  }

  /// While all are idle. `fresh` has one place for each P, filled for those that have yet to be
  /// made.
  void resize(std::span<std::unique_ptr<P>> fresh) noexcept GORT_REQUIRES(schedLock) {
    for (std::size_t id = all().size(); id < fresh.size(); ++id) {
      all_[id] = std::move(fresh[id]);
      made_.store(id + 1, std::memory_order_release);
    }
    idle_ = {};
    for (const auto& p : all()) p->links = {};
    for (const auto& p : all().first(fresh.size())) idle_.pushBack(*p);
    count_ = static_cast<int>(fresh.size());
    idleCount_ = count_.get();
  }

  Relaxed<bool> followMachine;  ///< Their number is ours to choose.

 private:
  Relaxed<int> count_;
  std::atomic<std::size_t> made_{0};
  alignas(kCacheLine) Relaxed<int> idleCount_;
  List<P> idle_ GORT_GUARDED_BY(schedLock);
  alignas(kCacheLine) std::array<std::unique_ptr<P>, kMaxProcs> all_;
};

}  // namespace gort::detail
