// Each P keeps a few dead Gs, with their stacks, for the next ones. Call these in a Section, with
// its P, or with null from a plain thread.
// Go counterpart: gfget, gfput.
#pragma once

#include "core/sched.h"

namespace gort::detail {

inline constexpr std::size_t kFreeBatch = 32;

/// Null if there is no stack to be had.
inline G* takeG(Sched& sched, P* p, StackKind kind, MemoryError& error) noexcept {
  GList single;
  GList& from = p != nullptr ? p->cache.dead[kind] : single;
  if (from.empty()) error = sched.stacks.take(kind, from, p != nullptr ? kFreeBatch : 1);
  return from.popFront();
}

inline void putG(Sched& sched, P* p, G& g) noexcept {
  const StackKind kind = g.stack.kind;
  GList surplus;
  if (p == nullptr) {
    surplus.pushBack(g);
  } else {
    GList& dead = p->cache.dead[kind];
    if (dead.size() >= 2 * kFreeBatch) {
      while (surplus.size() < kFreeBatch) surplus.pushBack(*dead.popFront());
    }
    dead.pushFront(g);
    if (p->cache.wantedForTrim) [[unlikely]] {
      p->cache.wantedForTrim = false;
      sched.stacks.putForTrim(p->cache.dead);
    }
  }
  if (!surplus.empty()) sched.stacks.put(kind, surplus);
}

}  // namespace gort::detail
