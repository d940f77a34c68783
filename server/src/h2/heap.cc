#include "h2/heap.h"

#include <gort/internal/sanitizer.h>

#include <bit>
#include <cstring>
#include <new>

namespace gort::http::detail::h2 {
namespace {

void setUsable([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size,
               [[maybe_unused]] bool usable) noexcept {
#if GORT_ASAN
  (usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory, size);
#endif
}

}  // namespace

Heap::~Heap() {
  while (newest_ != nullptr) release(std::exchange(newest_, newest_->older));
}

Heap::Chunk* Heap::newChunk(std::size_t room, Chunk* older) noexcept try {
  Block block(sizeof(Chunk) + room);
  char* start = block.data();
  return new (start) Chunk{std::move(block), older};
} catch (const std::bad_alloc&) {
  return nullptr;
}

void Heap::release(Chunk* chunk) noexcept {
  const Block block = std::move(chunk->block);
  setUsable(block.data(), block.size(), true);
}

Heap::Tag* Heap::carve(std::size_t size) noexcept {
  if (size > kLargestShared) {
    Chunk* own = newChunk(size, nullptr);
    return own != nullptr ? new (own + 1) Tag{size, nullptr} : nullptr;
  }
  if (used_ + size > kSmallestBlock) {
    Chunk* chunk = newChunk(size, newest_);
    if (chunk == nullptr) return nullptr;
    newest_ = chunk;
    used_ = sizeof(Chunk);
  }
  return new (newest_->block.data() + std::exchange(used_, used_ + size)) Tag{size, nullptr};
}

void* Heap::allocate(std::size_t size) noexcept {
  const std::size_t whole = std::bit_ceil(size + sizeof(Tag));
  Tag* tag = whole <= kLargestShared ? free_[std::countr_zero(whole)] : nullptr;
  if (tag != nullptr) {
    free_[std::countr_zero(whole)] = tag->nextFree;
  } else if (tag = carve(whole); tag == nullptr) {
    return nullptr;
  }
  setUsable(tag + 1, whole - sizeof(Tag), true);
  return tag + 1;
}

void Heap::free(void* memory) noexcept {
  if (memory == nullptr) return;
  Tag* tag = static_cast<Tag*>(memory) - 1;
  if (tag->size > kLargestShared) return release(reinterpret_cast<Chunk*>(tag) - 1);
  tag->nextFree = std::exchange(free_[std::countr_zero(tag->size)], tag);
  setUsable(memory, tag->size - sizeof(Tag), false);
}

nghttp2_mem Heap::forNghttp2() noexcept {
  static constexpr auto self = [](void* heap) -> Heap& { return *static_cast<Heap*>(heap); };
  const auto zeroed = [](std::size_t count, std::size_t size, void* heap) noexcept {
    void* memory = self(heap).allocate(count * size);
    return memory != nullptr ? std::memset(memory, 0, count * size) : nullptr;
  };
  const auto resized = [](void* old, std::size_t size, void* heap) noexcept {
    void* memory = self(heap).allocate(size);
    if (memory == nullptr || old == nullptr) return memory;
    std::memcpy(memory, old, std::min(size, static_cast<Tag*>(old)[-1].size - sizeof(Tag)));
    self(heap).free(old);
    return memory;
  };
  return {.mem_user_data = this,
          .malloc = [](std::size_t size, void* heap) noexcept { return self(heap).allocate(size); },
          .free = [](void* memory, void* heap) noexcept { self(heap).free(memory); },
          .calloc = zeroed,
          .realloc = resized};
}

}  // namespace gort::http::detail::h2
