// Locks and counters that park the goroutine, not its thread. Plain threads may use them too.
#pragma once

#include <gort/deadline.h>
#include <gort/detail/wait_queue.h>
#include <gort/go.h>
#include <gort/result.h>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace gort {

/// A lock that may be held across a wait, and released by another goroutine. Not recursive.
/// A waiter that has been passed over for a millisecond gets it next. Its owner runs at the
/// level of the waiter that has had the least CPU.
class Mutex {
 public:
  constexpr Mutex() noexcept = default;

  /// Waits.
  void lock() {
    if (!try_lock()) (void)lockSlow({});
  }
  /// Waits. Fails: as the deadline says.
  Result<> lock(const Deadline& by) { return try_lock() ? Result<>() : lockSlow(by); }
  bool try_lock() noexcept {
    std::uint64_t seen = state_.load(std::memory_order_relaxed);
    while ((seen & kLocked) == 0) {
      const std::uint64_t mine = seen | kLocked | detail::callingOwner();
      if (state_.compare_exchange_weak(seen, mine, std::memory_order_acq_rel)) return true;
    }
    return false;
  }
  void unlock() noexcept {
    std::uint64_t seen = (state_.load(std::memory_order_relaxed) & ~kQueued) | kLocked;
    if (!state_.compare_exchange_strong(seen, 0, std::memory_order_release)) unlockSlow();
  }

 private:
  static constexpr std::uint64_t kLocked = 1;
  static constexpr std::uint64_t kQueued = 2;

  Result<> lockSlow(const Deadline& by);
  void unlockSlow() noexcept;
  void lendTo(detail::Owner owner) noexcept;

  // The owner comes with the flags, in one step: it could be preempted before a second. That step
  // is also a release, since a waiter that reads the owner goes on to its G.
  std::atomic<std::uint64_t> state_{0};
  detail::WaitQueue waiters_;
  detail::Loan loan_;
  detail::Owner borrower_ = 0;
};

/// Many readers or one writer, in order of arrival: a waiting writer keeps new readers out.
/// Works with std::unique_lock and std::shared_lock. Not recursive. Its owners, up to 1,024
/// readers, run at the level of the waiter that has had the least CPU.
class RwMutex {
 public:
  constexpr RwMutex() noexcept = default;
  ~RwMutex() {
    if (moreOwners_ != nullptr) giveUpRoom();
  }

  /// Waits.
  void lock() { (void)lock({}); }
  /// Waits. Fails: as the deadline says.
  Result<> lock(const Deadline& by) { return enter(true, &by); }
  bool try_lock() noexcept { return static_cast<bool>(enter(true, nullptr)); }
  void unlock() noexcept { leave(true); }

  /// The same for a reader.
  void lock_shared() { (void)lock_shared({}); }
  Result<> lock_shared(const Deadline& by) { return enter(false, &by); }
  bool try_lock_shared() noexcept { return static_cast<bool>(enter(false, nullptr)); }
  void unlock_shared() noexcept { leave(false); }

 private:
  Result<> enter(bool writer, const Deadline* by) noexcept;
  void leave(bool writer) noexcept;

  void admit(bool writer, detail::Owner owner) noexcept;
  bool mayEnter(bool writer) const noexcept;
  void admitAndUnlock() noexcept;
  void count(int users) noexcept;
  void makeRoom(std::size_t owners) noexcept;
  void giveUpRoom() noexcept;
  detail::Owner* moveOwners(detail::Owner* more, std::size_t room) noexcept;

  detail::WaitQueue waiters_;  // its lock guards the rest
  std::int64_t holders_ = 0;
  detail::Loan loan_;
  std::array<detail::Owner, 2> fewOwners_{};
  detail::Owner* moreOwners_ = nullptr;
  // These two are also read without it, to make room beforehand.
  std::atomic<std::size_t> room_{2};
  std::atomic<std::size_t> users_{0};  // holders and waiters
};

/// A condition variable for a Mutex. Waiters wake in order of arrival, and never without cause.
class Cond {
 public:
  constexpr Cond() noexcept = default;

  /// Releases the Mutex until notified, and has it again on return. Waits.
  void wait(std::unique_lock<Mutex>& held) { (void)wait(held, Deadline()); }
  /// The same. Fails: as the deadline says, still with the Mutex.
  Result<> wait(std::unique_lock<Mutex>& held, const Deadline& by);

  /// The same, until `ready()` is true.
  void wait(std::unique_lock<Mutex>& held, std::predicate auto ready) {
    while (!ready()) wait(held);
  }
  Result<> wait(std::unique_lock<Mutex>& held, const Deadline& by, std::predicate auto ready) {
    while (!ready()) {
      if (const Result<> waited = wait(held, by); !waited) return ready() ? Result<>() : waited;
    }
    return {};
  }

  void notifyOne() noexcept { notify(1); }
  void notifyAll() noexcept { notify(INT64_MAX); }

 private:
  void notify(std::int64_t most) noexcept;

  detail::WaitQueue waiters_;
};

/// Calls a function once. Unlike std::call_once or a static initialiser, the function may wait.
class Once {
 public:
  constexpr Once() noexcept = default;

  /// Calls `f` if this is the first call, and otherwise waits for that one to end. As in Go, a call
  /// that throws counts. Waits.
  void call(std::invocable auto&& f) { (void)call(f, {}); }
  /// The same. Fails: as the deadline says, while another's call is under way.
  Result<> call(std::invocable auto&& f, const Deadline& by) {
    if (done_.load(std::memory_order_acquire)) return {};
    if (const Result<> locked = calling_.lock(by); !locked) return locked;
    const struct Finish {
      Once& once;
      ~Finish() {
        once.done_.store(true, std::memory_order_release);
        once.calling_.unlock();
      }
    } finish{*this};
    if (!done_.load(std::memory_order_relaxed)) f();
    return {};
  }

 private:
  std::atomic<bool> done_{false};
  Mutex calling_;
};

/// A count of permits, handed out in order of arrival.
class Semaphore {
 public:
  explicit Semaphore(std::int64_t permits);

  /// Waits.
  void acquire() { (void)acquire({}); }
  /// Waits. Fails: as the deadline says.
  Result<> acquire(const Deadline& by);
  bool tryAcquire() noexcept;
  void release(std::int64_t permits = 1) noexcept;

 private:
  std::int64_t permits_;  // guarded by waiters_.lock
  detail::WaitQueue waiters_;
};

/// Counts unfinished work.
class WaitGroup {
 public:
  constexpr WaitGroup() noexcept = default;

  void add(std::int64_t delta) noexcept;
  void done() noexcept { add(-1); }

  /// Starts `f` as a goroutine that is counted until it has returned and been destroyed.
  template <std::invocable F>
  void go(F&& f) {
    go({}, std::forward<F>(f));
  }
  template <std::invocable F>
  void go(const GoOptions& options, F&& f) {
    const detail::StackKind kind =
        options.stackSize == 0 ? detail::kFullStack : detail::stackKindFor(options.stackSize);
    using Plain = std::decay_t<F>;
    using Body = std::conditional_t<detail::kNeedsBox<Counted<Plain>>, detail::Boxed<Plain>, Plain>;
    add(1);
    try {
      detail::spawn(Counted<Body>{this, Body(std::forward<F>(f))}, kind);
    } catch (...) {
      done();
      throw;
    }
  }

  /// Waits until the count is zero.
  void wait() { (void)wait({}); }
  /// Waits. Fails: as the deadline says.
  Result<> wait(const Deadline& by);

 private:
  template <class F>
  struct Counted {
    WaitGroup* group;
    F body;
    void operator()() { body(); }
    detail::Epilogue epilogue() const noexcept {
      return {[](void* self) noexcept { static_cast<WaitGroup*>(self)->done(); }, group};
    }
  };

  std::atomic<std::int64_t> count_{0};  // reaches zero only under waiters_.lock
  detail::WaitQueue waiters_;
};

}  // namespace gort
