// One connection's small allocations, nghttp2's among them. They go back to the pool together.
//
// Not chosen: malloc, for the reason in block_pool.h.
#pragma once

#include <nghttp2/nghttp2.h>

#include <array>
#include <cstddef>

#include "block_pool.h"

namespace gort::http::detail::h2 {

/// For one goroutine at a time.
class Heap {
 public:
  Heap() noexcept = default;
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// Null if there is no memory.
  void* allocate(std::size_t size) noexcept;
  void free(void* memory) noexcept;

  nghttp2_mem forNghttp2() noexcept;

 private:
  /// Before each allocation.
  struct alignas(16) Tag {
    std::size_t size;  ///< With the tag: a power of two, unless it has a chunk to itself.
    Tag* nextFree;
  };
  /// At the start of the block that it owns.
  struct alignas(16) Chunk {
    Block block;
    Chunk* older;
  };

  static constexpr std::size_t kLargestShared = kSmallestBlock / 2;

  static Chunk* newChunk(std::size_t room, Chunk* older) noexcept;
  static void release(Chunk* chunk) noexcept;
  Tag* carve(std::size_t size) noexcept;

  Chunk* newest_ = nullptr;
  std::size_t used_ = kSmallestBlock;  // of the newest
  std::array<Tag*, 16> free_{};        // by the logarithm of the size
};

}  // namespace gort::http::detail::h2
