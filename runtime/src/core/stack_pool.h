// Gs with their stacks, carved from large mappings and reused.
//
// A stack is reserved whole and committed by the kernel page by page, with a guard below it.
// Nothing is unmapped before the scheduler ends; unused pages are given back by the housekeeper.
// Not chosen: a mapping for each stack. A process gets only 65,530 mappings.
#pragma once

#include <gort/internal/g_list.h>

#include <span>

#include "core/g.h"
#include "os/futex.h"
#include "os/memory.h"

namespace gort::detail {

/// Wide enough for the frames of libraries built without -fstack-clash-protection.
inline constexpr std::size_t kGuardSize = std::max(std::size_t{32} << 10, arch::kAssumedGuardSize);

/// The error was carried out of a Section, where nothing may be thrown.
[[noreturn]] void throwStackError(MemoryError error);

class StackPool {
 public:
  StackPool(Sched& sched, std::size_t stackSize);
  ~StackPool();
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;

  /// Adds at least one dead G to `into`, and `most` at most, unless it fails.
  MemoryError take(GList& into, std::size_t most) noexcept;
  void put(GList& dead) noexcept;

  /// Calls `visit` on every G that has been made, dead ones too. From any thread.
  template <class Visitor>
  void forEach(Visitor visit) const {
    for (Chunk* chunk = chunks_.load(std::memory_order_acquire); chunk; chunk = chunk->older) {
      for (G& g : chunk->made()) visit(g);
    }
  }

  struct Trimmed {
    std::size_t stacks = 0;
    bool moreToCome = false;
  };
  /// Gives back the pages that dead and parked Gs have not needed since the last call but one.
  /// One thread at a time.
  Trimmed trim() noexcept;

 private:
  /// At the start of its mapping, followed by its Gs and then their stacks.
  struct alignas(G) Chunk {
    Chunk* older;
    std::size_t bytes;
    std::size_t capacity;
    std::atomic<std::size_t> used{0};
    G* gs() noexcept { return reinterpret_cast<G*>(this + 1); }
    std::span<G> made() noexcept { return {gs(), used.load(std::memory_order_acquire)}; }
  };

  bool addChunk() noexcept GORT_REQUIRES(lock_);
  MemoryError carve(GList& into) noexcept GORT_REQUIRES(lock_);
  void trimParked(G& g, Trimmed& result) const noexcept;
  void giveBack(const G& g, const void* upTo) const noexcept;

  Sched& sched_;
  const std::size_t pageSize_;
  const std::size_t stride_;  // a guard and a stack
  std::atomic<Chunk*> chunks_{nullptr};

  Lock lock_;
  Guards guards_ GORT_GUARDED_BY(lock_);
  // By the number of trim() calls since they were put: 0, 1, more.
  GList warm_ GORT_GUARDED_BY(lock_), cooling_ GORT_GUARDED_BY(lock_), cold_ GORT_GUARDED_BY(lock_);
};

}  // namespace gort::detail
