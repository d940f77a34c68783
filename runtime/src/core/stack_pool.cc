#include "core/stack_pool.h"

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace gort::detail {
namespace {

constexpr std::size_t kFirstChunkStacks = 16;
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;

// Stack::idlePasses at which a parked G's stack is trimmed.
constexpr std::uint8_t kRipe = 2;

constexpr std::size_t roundUp(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

std::system_error outOfMemory(const char* what) { return {ENOMEM, std::generic_category(), what}; }

// Made beforehand, since malloc fails for the same causes. Copying one allocates nothing.
const std::system_error& errorFor(MemoryError error) {
  static const auto& kErrors = *new std::array{
      outOfMemory("gort: no address space for a goroutine's stack"),
      outOfMemory("gort: no memory for a goroutine's stack"),
      outOfMemory("gort: no mapping left for a goroutine's stack guard; raise vm.max_map_count, of "
                  "which each goroutine takes two before Linux 6.13")};
  return kErrors[static_cast<int>(error) - static_cast<int>(MemoryError::kAddressSpace)];
}

}  // namespace

void throwStackError(MemoryError error) { throw std::system_error(errorFor(error)); }

StackPool::StackPool(Sched& sched, std::size_t stackSize)
    : sched_(sched),
      pageSize_(pageSize()),
      stride_(roundUp(kGuardSize, pageSize_) + roundUp(stackSize, pageSize_)) {
  errorFor(MemoryError::kMemory);
}

StackPool::~StackPool() {
  for (Chunk* chunk = chunks_.load(); chunk != nullptr;) {
    Chunk* older = chunk->older;
    unmapPages(chunk, chunk->bytes);
    chunk = older;
  }
}

bool StackPool::addChunk() noexcept {
  Chunk* older = chunks_.load(std::memory_order_relaxed);
  const std::size_t wanted = older != nullptr ? 2 * older->capacity : kFirstChunkStacks;
  const std::size_t capacity = std::clamp<std::size_t>(kMaxChunkBytes / stride_, 1, wanted);
  const std::size_t bytes =
      roundUp(sizeof(Chunk) + capacity * sizeof(G), pageSize_) + capacity * stride_;
  std::byte* memory = mapPages(bytes);
  if (memory == nullptr) return false;
  chunks_.store(new (memory) Chunk{older, bytes, capacity}, std::memory_order_release);
  return true;
}

MemoryError StackPool::carve(GList& into) noexcept {
  Chunk* chunk = chunks_.load(std::memory_order_relaxed);
  if (chunk == nullptr || chunk->used == chunk->capacity) {
    if (!addChunk()) return MemoryError::kAddressSpace;
    chunk = chunks_.load(std::memory_order_relaxed);
  }
  const std::size_t index = chunk->used;
  std::byte* base =
      reinterpret_cast<std::byte*>(chunk) + chunk->bytes - (chunk->capacity - index) * stride_;
  const MemoryError error = guards_.install(base, roundUp(kGuardSize, pageSize_));
  if (error != MemoryError::kNone) return error;

  G& g = *new (chunk->gs() + index) G;
  g.sched = &sched_;
  g.stack.low = base + roundUp(kGuardSize, pageSize_);
  // Staggered, or the hot top of every stack would fall into the same cache sets.
  g.stack.high = base + stride_ - index % 8 * kCacheLine;
  chunk->used.store(index + 1, std::memory_order_release);
  into.pushBack(g);
  return MemoryError::kNone;
}

MemoryError StackPool::take(GList& into, std::size_t most) noexcept {
  const Locked held(lock_);
  for (GList* list : {&warm_, &cooling_, &cold_}) {
    if (list->empty()) continue;
    for (; most > 0 && !list->empty(); --most) into.pushBack(*list->popFront());
    return MemoryError::kNone;
  }
  return carve(into);
}

void StackPool::put(GList& dead) noexcept {
  const Locked held(lock_);
  dead.splice(warm_);  // newest first, so that the surplus stays untouched and cools
  warm_ = std::exchange(dead, {});
}

void StackPool::giveBack(const G& g, const void* upTo) const noexcept {
  const std::size_t size = static_cast<const std::byte*>(upTo) - g.stack.low;
  givePagesBack(g.stack.low, size / pageSize_ * pageSize_);
}

void StackPool::trimParked(G& g, Trimmed& result) const noexcept {
  if (g.state.load(std::memory_order_relaxed) != GState::kWaiting || g.stack.idlePasses > kRipe)
    return;
  if (g.stack.idlePasses < kRipe) {
    ++g.stack.idlePasses;  // may overwrite a reset by an M, which only trims the G early
    result.moreToCome = true;
    return;
  }
  GState expected = GState::kWaiting;
  if (!g.state.compare_exchange_strong(expected, GState::kTrimming)) return;  // [trim-or-wake]
  giveBack(g, g.stack.context);
  g.stack.idlePasses = kRipe + 1;
  g.become<GState::kTrimming, GState::kWaiting>();
  ++result.stacks;
}

StackPool::Trimmed StackPool::trim() noexcept {
  Trimmed result;
  forEach([&](G& g) { trimParked(g, result); });
  for (G* g = nullptr;; ++result.stacks) {
    {
      const Locked held(lock_);
      if (g != nullptr) cold_.pushFront(*g);
      g = cooling_.popFront();
      if (g == nullptr) {
        cooling_.splice(warm_);
        result.moreToCome |= !cooling_.empty();
        return result;
      }
    }
    giveBack(*g, g->stack.high + pageSize_ - 1);
  }
}

}  // namespace gort::detail
