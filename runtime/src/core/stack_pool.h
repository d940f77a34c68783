// Gs with their stacks, carved from large mappings and reused.
//
// A stack is reserved whole and committed by the kernel page by page, with a guard below it.
// Nothing is unmapped before the scheduler ends; unused pages are given back by the housekeeper.
// Not chosen: a mapping for each stack. A process gets only 65,530 mappings.
#pragma once

#include <gort/internal/g_list.h>

#include <array>
#include <span>

#include "core/g.h"
#include "core/stack_shape.h"
#include "os/futex.h"
#include "os/memory.h"

namespace gort::detail {

/// The error was carried out of a Section, where nothing may be thrown.
[[noreturn]] void throwStackError(MemoryError error);

/// Dead Gs, by the kind of their stacks.
using DeadGs = std::array<GList, kStackKinds>;

class StackPool {
 public:
  StackPool(Sched& sched, std::size_t fullSize);
  ~StackPool();
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;

  StackShape shape(StackKind kind) const noexcept { return shapeOf(kind, fullSize_, pageSize_); }

  /// Adds at least one dead G to `into`, and `most` at most, unless it fails.
  MemoryError take(StackKind kind, GList& into, std::size_t most) noexcept;
  void put(StackKind kind, GList& dead) noexcept;
  /// Empties a P's cache. Its stacks may never rest, so the next trim() gives back their depths.
  void putForTrim(DeadGs& cache) noexcept;

  /// Calls `visit` on every G that has been made, dead ones too. From any thread.
  template <class Visitor>
  void forEach(Visitor visit) const {
    for (Chunk* chunk = chunks_.load(std::memory_order_acquire); chunk; chunk = chunk->older) {
      for (G& g : chunk->made()) visit(g);
    }
  }

  /// Afterwards a G may be read whose address the caller has got without synchronising.
  void seeEveryG() noexcept { const Locked held(lock_); }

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
    std::byte* stacks;
    std::atomic<std::size_t> used{0};
    G* gs() noexcept { return reinterpret_cast<G*>(this + 1); }
    std::span<G> made() noexcept { return {gs(), used.load(std::memory_order_acquire)}; }
  };

  /// What there is of one kind.
  struct Stock {
    Chunk* newest = nullptr;
    GList warm, cooling, cold;  // by the number of trim() calls since they were put: 0, 1, more
    GList fromCaches;
  };

  Chunk* mapChunk(const StackShape& shape, std::size_t capacity) noexcept GORT_REQUIRES(lock_);
  MemoryError carve(StackKind kind, GList& into) noexcept GORT_REQUIRES(lock_);
  void trimParked(G& g, Trimmed& result) const noexcept;
  void trimDead(StackKind kind, Trimmed& result) noexcept;
  void giveBack(const G& g, const void* upTo) const noexcept;

  Sched& sched_;
  const std::size_t pageSize_;
  const std::size_t fullSize_;
  std::atomic<Chunk*> chunks_{nullptr};

  Lock lock_;
  Guards guards_ GORT_GUARDED_BY(lock_);
  std::array<Stock, kStackKinds> stocks_ GORT_GUARDED_BY(lock_);
};

}  // namespace gort::detail
