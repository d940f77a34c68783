#pragma once

#include "base/atomics.h"
#include "policy/judge.h"

namespace gort::detail {

/// Decides who may touch an M's P.
///
/// Invariant: an M that enters the runtime and a thread that takes its P race on one CAS, and only
/// the winner goes on. Each exit from the runtime starts a new generation, so a taker's CAS
/// succeeds only if the M has not been in the runtime since the taker sampled it. Not chosen:
/// releasing the P before each blocking call. Most return before a thread could wake.
template <class Sync = StdSync>
class BasicOwnership {
 public:
  struct Seen {
    std::uint64_t word;
    Mode mode() const noexcept { return static_cast<Mode>(word & kModeMask); }
    bool operator==(const Seen&) const = default;
  };

  /// [own-publish] What the M did to its P before it left the runtime is visible afterwards.
  Seen sample() const noexcept { return {word_.load(std::memory_order_acquire)}; }

  /// The M. Returns false if its P has gone. Sequentially consistent, on which [signal-or-see]
  /// relies, and with fenceAfterAtomic() so does [alarm-or-see].
  [[nodiscard]] bool enterRuntime() noexcept {
    const std::uint64_t word = word_.load(std::memory_order_relaxed);
    return Seen{word_.exchange(word & ~kModeMask)}.mode() != Mode::kLost;
  }

  /// The M.
  void leaveRuntime(Mode mode) noexcept {
    const std::uint64_t next = word_.load(std::memory_order_relaxed) + kModeMask + 1;
    word_.store(next | static_cast<std::uint64_t>(mode),
                std::memory_order_release);  // [own-publish]
  }

  /// Another thread, which saw kUser or kSyscall.
  [[nodiscard]] bool take(Seen seen) noexcept {
    return word_.compare_exchange_strong(seen.word, seen.word | kModeMask);
  }

 private:
  static constexpr std::uint64_t kModeMask = 3;
  static_assert(Mode::kRuntime == Mode{0} && Mode::kLost == Mode{kModeMask});

  typename Sync::template Atomic<std::uint64_t> word_{0};
};
using Ownership = BasicOwnership<>;

}  // namespace gort::detail
