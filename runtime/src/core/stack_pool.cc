#include "core/stack_pool.h"

#include <cerrno>
#include <system_error>
#include <utility>

namespace gort::detail {
namespace {

constexpr std::size_t kFirstChunkStacks = 16;
constexpr std::size_t kMaxChunkStacks = 1024;
constexpr std::size_t kMaxChunkBytes = std::size_t{4} << 30;

// Below a chunk's stacks. Valgrind takes a shorter move of the stack pointer for a new frame.
constexpr std::size_t kGap = std::size_t{2} << 20;

// What a stack that is in constant use keeps.
constexpr std::size_t kWarmDepth = std::size_t{64} << 10;

// Stack::idlePasses at which a parked G's stack is trimmed.
constexpr std::uint8_t kRipe = 2;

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

StackPool::StackPool(Sched& sched, std::size_t fullSize)
    : sched_(sched), pageSize_(pageSize()), fullSize_(fullSize) {
  errorFor(MemoryError::kMemory);
}

StackPool::~StackPool() {
  for (Chunk* chunk = chunks_.load(); chunk != nullptr;) {
    Chunk* older = chunk->older;
    unmapPages(chunk, chunk->bytes);
    chunk = older;
  }
}

StackPool::Chunk* StackPool::mapChunk(const StackShape& shape, std::size_t capacity) noexcept {
  const std::size_t header = roundUp(sizeof(Chunk) + capacity * sizeof(G), pageSize_) + kGap;
  const std::size_t bytes = header + shape.alignment + capacity * shape.stride;
  std::byte* memory = mapPages(bytes);
  if (memory == nullptr) return capacity > 1 ? mapChunk(shape, capacity / 2) : nullptr;
  const auto middle = reinterpret_cast<std::uintptr_t>(memory + header) + shape.alignment / 2;
  std::byte* stacks = memory + header + (roundUp(middle, shape.alignment) - middle);
  auto* chunk =
      new (memory) Chunk{chunks_.load(std::memory_order_relaxed), bytes, capacity, stacks};
  chunks_.store(chunk, std::memory_order_release);
  return chunk;
}

MemoryError StackPool::carve(StackKind kind, GList& into) noexcept {
  const StackShape layout = shape(kind);
  Chunk*& chunk = stocks_[kind].newest;
  if (chunk == nullptr || chunk->used == chunk->capacity) {
    const std::size_t wanted = chunk != nullptr ? 2 * chunk->capacity : kFirstChunkStacks;
    chunk = mapChunk(layout, std::min({wanted, kMaxChunkStacks, kMaxChunkBytes / layout.stride}));
    if (chunk == nullptr) return MemoryError::kAddressSpace;
  }
  const std::size_t index = chunk->used;
  std::byte* base = chunk->stacks + index * layout.stride;
  const MemoryError error = guards_.install(base, layout.guard, kind == kShallowStack);
  if (error != MemoryError::kNone) return error;

  G& g = *new (chunk->gs() + index) G;
  g.sched = &sched_;
  g.stack.kind = kind;
  g.stack.low = base + layout.guard;
  // Staggered, or the hot top of every stack would fall into the same sets of the caches and TLB.
  const std::size_t leftOver = layout.stride - layout.guard - layout.size;
  const std::size_t pages = std::min(leftOver, layout.alignment / 4) / pageSize_;
  g.stack.high = base + layout.stride - index % (pages | 1) * pageSize_ - index % 8 * kCacheLine;
  chunk->used.store(index + 1, std::memory_order_release);
  into.pushBack(g);
  return MemoryError::kNone;
}

MemoryError StackPool::take(StackKind kind, GList& into, std::size_t most) noexcept {
  const Locked held(lock_);
  Stock& stock = stocks_[kind];
  for (GList* list : {&stock.warm, &stock.cooling, &stock.cold}) {
    if (list->empty()) continue;
    for (; most > 0 && !list->empty(); --most) into.pushBack(*list->popFront());
    return MemoryError::kNone;
  }
  const MemoryError error = carve(kind, into);
  if (error == MemoryError::kNone || stock.fromCaches.empty()) return error;
  into.pushBack(*stock.fromCaches.popFront());
  return MemoryError::kNone;
}

void StackPool::put(StackKind kind, GList& dead) noexcept {
  const Locked held(lock_);
  GList& warm = stocks_[kind].warm;
  dead.splice(warm);  // newest first, so that the surplus stays untouched and cools
  warm = std::exchange(dead, {});
}

void StackPool::putForTrim(DeadGs& cache) noexcept {
  const Locked held(lock_);
  for (std::size_t kind = 0; kind < kStackKinds; ++kind) {
    stocks_[kind].fromCaches.splice(cache[kind]);
  }
}

void StackPool::giveBack(const G& g, const void* upTo) const noexcept {
  const std::ptrdiff_t size = static_cast<const std::byte*>(upTo) - g.stack.low;
  if (size > 0) givePagesBack(g.stack.low, size / pageSize_ * pageSize_);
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

// One G at a time is out of the lists, so that the others can be taken meanwhile.
void StackPool::trimDead(StackKind kind, Trimmed& result) noexcept {
  const auto move = [&](GList Stock::*from, GList Stock::*to, std::size_t keep) {
    for (G* g = nullptr;; ++result.stacks) {
      {
        const Locked held(lock_);
        if (g != nullptr) (stocks_[kind].*to).pushFront(*g);
        g = (stocks_[kind].*from).popFront();
      }
      if (g == nullptr) return;
      giveBack(*g, g->stack.high + pageSize_ - 1 - keep);
    }
  };
  move(&Stock::cooling, &Stock::cold, 0);
  move(&Stock::fromCaches, &Stock::warm, kWarmDepth);
  const Locked held(lock_);
  stocks_[kind].cooling.splice(stocks_[kind].warm);
  result.moreToCome |= !stocks_[kind].cooling.empty();
}

StackPool::Trimmed StackPool::trim() noexcept {
  Trimmed result;
  forEach([&](G& g) { trimParked(g, result); });
  for (std::size_t kind = 0; kind < kStackKinds; ++kind) {
    trimDead(static_cast<StackKind>(kind), result);
  }
  return result;
}

}  // namespace gort::detail
