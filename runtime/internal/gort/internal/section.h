// For gort's own layers: code that runs as part of the runtime. Not installed.
#pragma once

#include <atomic>

namespace gort::detail {

struct G;

/// Whether the caller has promised that it may come back on another thread.
enum class MayMove : bool { kNo, kYes };

/// While one lives, the goroutine is not preempted and owns its P. A request that arrives meanwhile
/// is served at the end: by switch if the caller may move, else by hold. Sections nest, and do
/// nothing on a plain thread.
///
/// A held goroutine may own any libc lock, so code in a section takes none: no malloc, stdio,
/// logging, throwing or user code. Nor may it make a system call that can sleep for long.
class [[nodiscard]] Section {
 public:
  explicit Section(MayMove mayMove) noexcept;
  ~Section();
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;

  /// Null on a plain thread.
  G* g() const noexcept { return g_; }

 private:
  G* g_;
  MayMove mayMove_;
};

void lockContended(std::atomic<bool>& flag) noexcept;

/// For a few instructions' worth of work, inside a Section.
inline void spinLock(std::atomic<bool>& flag) noexcept {
  if (flag.exchange(true, std::memory_order_acquire)) lockContended(flag);
}
inline void spinUnlock(std::atomic<bool>& flag) noexcept {
  flag.store(false, std::memory_order_release);
}

/// The number of the P that the caller runs on, or 0 on a plain thread. Outside a Section it may
/// be stale at once, which is good enough for choosing a shard.
int procHint() noexcept;
/// The number of Ps, or 1 on a plain thread.
int procCountHint() noexcept;

/// True in a goroutine, except inside blocking().
bool inGoroutine() noexcept;

}  // namespace gort::detail
