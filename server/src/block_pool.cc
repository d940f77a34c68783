#include "block_pool.h"

#include <gort/go.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <limits>
#include <new>

#include "spin_guard.h"

namespace gort::http::detail {
namespace {

constexpr std::size_t classOf(std::size_t size) { return std::countr_zero(size / kSmallestBlock); }

constexpr std::size_t kClasses = classOf(kLargestCachedBlock) + 1;
constexpr std::size_t kShards = 64;
constexpr std::size_t kSmallBlocks = kSmallCacheBytes / kSmallestBlock;

struct FreeBlock {
  FreeBlock* next;
};

struct alignas(64) Shard {
  std::atomic<bool> lock{false};
  std::size_t smallBlocks = 0;
  std::array<FreeBlock*, kClasses> free{};
};

constinit std::array<Shard, kShards> shards;
// Only large blocks share a budget: every burst takes a small one, and must stay on its own line.
constinit std::atomic<std::size_t> largeBytes{0};
constinit std::atomic<std::uint64_t> largeTaken{0};

Shard& localShard() noexcept { return shards[gort::detail::procHint() % kShards]; }

void* pop(Shard& shard, std::size_t size) noexcept {
  const SpinGuard guard(shard.lock);
  FreeBlock*& head = shard.free[classOf(size)];
  FreeBlock* block = head;
  if (block == nullptr) return nullptr;
  head = block->next;
  if (size == kSmallestBlock) --shard.smallBlocks;
  return block;
}

bool reserveLarge(std::size_t size) noexcept {
  std::size_t cached = largeBytes.load(std::memory_order_relaxed);
  do {
    if (cached + size > kLargeCacheBytes) return false;
  } while (!largeBytes.compare_exchange_weak(cached, cached + size));  // [sweep-or-see]
  return true;
}

// The shards that are in use divide the small blocks between them.
bool hasRoomForSmall(const Shard& shard) noexcept {
  return (shard.smallBlocks + 1) * std::min<std::size_t>(gort::detail::procCountHint(), kShards) <=
         kSmallBlocks;
}

bool push(Shard& shard, void* data, std::size_t size) noexcept {
  auto* block = new (data) FreeBlock{};  // may fault, so not under the lock
  const SpinGuard guard(shard.lock);
  if (size == kSmallestBlock) {
    if (!hasRoomForSmall(shard)) return false;
    ++shard.smallBlocks;
  } else if (!reserveLarge(size)) {
    return false;
  }
  block->next = std::exchange(shard.free[classOf(size)], block);
  return true;
}

// Frees one large block, if there is any.
bool evictOtherThan(std::size_t wanted) noexcept {
  for (std::size_t size = kLargestCachedBlock; size > kSmallestBlock; size /= 2) {
    if (size == wanted) continue;
    for (Shard& shard : shards) {
      if (void* block = pop(shard, size)) {
        ::munmap(block, size);
        largeBytes.fetch_sub(size, std::memory_order_relaxed);  // only now are its pages gone
        return true;
      }
    }
  }
  return false;
}

void* map(std::size_t size) {
  void* data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  ::madvise(data, size, MADV_NOHUGEPAGE);  // or one byte could commit two megabytes
  return data;
}

std::size_t roundUp(std::size_t size) {
  if (size > std::numeric_limits<std::size_t>::max() / 2) throw std::bad_alloc();
  if (size <= kLargestCachedBlock) return std::bit_ceil(std::max(size, kSmallestBlock));
  return (size + kSmallestBlock - 1) / kSmallestBlock * kSmallestBlock;
}

}  // namespace

Block::Block(std::size_t size) : size_(roundUp(size)) {
  void* cached = size_ <= kLargestCachedBlock ? pop(localShard(), size_) : nullptr;
  reused_ = cached != nullptr;
  data_ = static_cast<char*>(reused_ ? cached : map(size_));
  if (size_ == kSmallestBlock) return;
  if (reused_) largeBytes.fetch_sub(size_, std::memory_order_relaxed);
  largeTaken.fetch_add(1, std::memory_order_relaxed);
}

void Block::release() noexcept {
  if (size_ <= kLargestCachedBlock) {
    if (push(localShard(), data_, size_)) return;
    // Or sizes that were once popular would keep the cache for ever.
    if (size_ > kSmallestBlock) evictOtherThan(size_);
  }
  ::munmap(data_, size_);
}

std::size_t cachedLargeBytes() noexcept { return largeBytes.load(); }  // [sweep-or-see]

void trimLargeBlocks(std::size_t most) noexcept {
  while (cachedLargeBytes() > most) {
    if (!evictOtherThan(0)) sleep(std::chrono::microseconds(100));  // another is freeing the rest
  }
}

std::uint64_t largeBlocksTaken() noexcept { return largeTaken.load(std::memory_order_relaxed); }

std::size_t cachedBytes() noexcept {
  std::size_t bytes = cachedLargeBytes();
  for (Shard& shard : shards) {
    const SpinGuard guard(shard.lock);
    bytes += shard.smallBlocks * kSmallestBlock;
  }
  return bytes;
}

}  // namespace gort::http::detail
