// The kinds of stack, and how each is laid out in address space.
//
// What an untouched stack costs is page tables: 8 bytes for each page of its stride, up to a whole
// page of them. So a small stack gets a narrower guard, and a large one is placed such that its top
// and the next one's guard share a page table.
#pragma once

#include <gort/arch/cpu.h>
#include <gort/internal/full_stack.h>

#include <algorithm>

namespace gort::detail {

/// The kinds after kFullStack and kShallowStack are the powers of two that go() can be asked for.
inline constexpr StackKind kFirstChosenStack = 2;
inline constexpr std::size_t kSmallestStack = std::size_t{16} << 10;
inline constexpr std::size_t kLargestStack = std::size_t{1} << 30;
inline constexpr std::size_t kStackKinds = kFirstChosenStack + 17;
static_assert(kSmallestStack << (kStackKinds - kFirstChosenStack - 1) == kLargestStack);

constexpr std::size_t roundUp(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// From low addresses to high, a stride holds the guard, the stack, and what is left over.
struct StackShape {
  std::size_t size = 0;
  std::size_t guard = 0;
  std::size_t stride = 0;
  std::size_t alignment = 0;  ///< Each stride begins in the middle of such a block.
};

constexpr StackShape shapeOf(StackKind kind, std::size_t fullSize, std::size_t page) {
  constexpr std::size_t kKiB = 1024;
  const std::size_t wanted = kind == kFullStack      ? fullSize
                             : kind == kShallowStack ? 256 * kKiB
                                                     : kSmallestStack << (kind - kFirstChosenStack);
  const std::size_t size = roundUp(wanted, page);
  // A library built without -fstack-clash-protection steps over a guard that is narrower than its
  // frame. The widest is the gap that Linux leaves below the main thread's stack.
  const std::size_t guard =
      roundUp(kind == kShallowStack ? std::max(32 * kKiB, arch::kAssumedGuardSize)
                                    : std::clamp(4 * size, 256 * kKiB, 1024 * kKiB),
              page);
  const std::size_t pageTable = page / sizeof(void*) * page;
  if (guard + size <= pageTable) return {size, guard, guard + size, 2 * page};
  return {size, guard, roundUp(guard + size, pageTable), pageTable};
}

}  // namespace gort::detail
