#include "stack/stack_pool.h"

#include <fcntl.h>
#include <gort/internal/syscall.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <utility>

namespace gort::detail {
namespace {

constexpr int kInstallGuard = 102;  // MADV_GUARD_INSTALL, Linux 6.13: a guard that costs no mapping
constexpr std::size_t kFirstChunkStacks = 16;
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;

// Where guards cost mappings, this many are left for malloc and new threads.
constexpr std::size_t kReservedMappings = 256;

// G::idlePasses at which a parked G's stack is trimmed.
constexpr std::uint8_t kRipe = 2;

constexpr std::size_t roundUp(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

// An emulator may accept advice that it does not know, and do nothing.
bool isUnreadable(const std::byte* at) noexcept {
  return rawSyscall(SYS_faccessat, AT_FDCWD, at, F_OK) == -EFAULT;
}

std::system_error outOfMemory(const char* what) { return {ENOMEM, std::generic_category(), what}; }

// Made beforehand, since malloc fails for the same causes. Copying one allocates nothing.
const std::system_error& errorFor(StackError::Cause cause) {
  static const auto& kErrors = *new std::array{
      outOfMemory("gort: no address space for a goroutine's stack"),
      outOfMemory("gort: no memory for a goroutine's stack"),
      outOfMemory("gort: no mapping left for a goroutine's stack guard; raise vm.max_map_count, of "
                  "which each goroutine takes two before Linux 6.13")};
  return kErrors[cause - StackError::kAddressSpace];
}

}  // namespace

void StackError::raise() const { throw std::system_error(errorFor(cause)); }

StackPool::StackPool(Sched& sched, std::size_t stackSize)
    : sched_(sched),
      pageSize_(::getpagesize()),
      stride_(roundUp(kGuardSize, pageSize_) + roundUp(stackSize, pageSize_)) {
  errorFor(StackError::kMemory);
}

StackPool::~StackPool() {
  releaseMappings();
  for (Chunk* chunk = chunks_.load(); chunk != nullptr;) {
    Chunk* older = chunk->older;
    ::munmap(chunk, chunk->bytes);
    chunk = older;
  }
}

StackError StackPool::addChunk() noexcept {
  Chunk* older = chunks_.load(std::memory_order_relaxed);
  const std::size_t wanted = older != nullptr ? 2 * older->capacity : kFirstChunkStacks;
  const std::size_t capacity = std::clamp<std::size_t>(kMaxChunkBytes / stride_, 1, wanted);
  const std::size_t bytes =
      roundUp(sizeof(Chunk) + capacity * sizeof(G), pageSize_) + capacity * stride_;
  const int savedErrno = errno;
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) {
    errno = savedErrno;
    return {StackError::kAddressSpace};
  }
  rawSyscall(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
  chunks_.store(new (memory) Chunk{older, bytes, capacity}, std::memory_order_release);
  return {};
}

// Pages whose protections alternate, so that the kernel cannot merge them.
void StackPool::reserveMappings() noexcept {
  const long at = rawSyscall(SYS_mmap, nullptr, kReservedMappings * pageSize_, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (at < 0) return;
  reserve_ = reinterpret_cast<std::byte*>(at);
  for (std::size_t page = 1; page < kReservedMappings; page += 2) {
    rawSyscall(SYS_mprotect, reserve_ + page * pageSize_, pageSize_, PROT_READ);
  }
}

void StackPool::releaseMappings() noexcept {
  if (reserve_ == nullptr) return;
  rawSyscall(SYS_munmap, std::exchange(reserve_, nullptr), kReservedMappings * pageSize_);
}

StackError StackPool::guard(std::byte* at) noexcept {
  const std::size_t size = roundUp(kGuardSize, pageSize_);
  if (hasGuardRegions_) {
    const long result = rawSyscall(SYS_madvise, at, size, kInstallGuard);
    if (result == 0 && (guardRegionsSeen_ || isUnreadable(at))) {
      guardRegionsSeen_ = true;
      return {};
    }
    if (result == -ENOMEM) return {StackError::kMemory};
    hasGuardRegions_ = false;
    reserveMappings();
  }
  if (!outOfMappings_ && rawSyscall(SYS_mprotect, at, size, PROT_NONE) == 0) return {};
  outOfMappings_ = true;
  releaseMappings();
  return {StackError::kMappings};
}

StackError StackPool::carve(GList& into) noexcept {
  Chunk* chunk = chunks_.load(std::memory_order_relaxed);
  if (chunk == nullptr || chunk->used == chunk->capacity) {
    if (const StackError error = addChunk()) return error;
    chunk = chunks_.load(std::memory_order_relaxed);
  }
  const std::size_t index = chunk->used;
  std::byte* base =
      reinterpret_cast<std::byte*>(chunk) + chunk->bytes - (chunk->capacity - index) * stride_;
  if (const StackError error = guard(base)) return error;

  G& g = *new (chunk->gs() + index) G;
  g.sched = &sched_;
  g.stackLow = base + roundUp(kGuardSize, pageSize_);
  // Staggered, or the hot top of every stack would fall into the same cache sets.
  g.stackHigh = base + stride_ - index % 8 * kCacheLine;
  chunk->used.store(index + 1, std::memory_order_release);
  into.pushBack(g);
  return {};
}

StackError StackPool::take(GList& into, std::size_t most) noexcept {
  const std::lock_guard held(lock_);
  for (GList* list : {&warm_, &cooling_, &cold_}) {
    if (list->empty()) continue;
    for (; most > 0 && !list->empty(); --most) into.pushBack(*list->popFront());
    return {};
  }
  return carve(into);
}

void StackPool::put(GList& dead) noexcept {
  const std::lock_guard held(lock_);
  dead.splice(warm_);  // newest first, so that the surplus stays untouched and cools
  warm_ = std::exchange(dead, {});
}

void StackPool::giveBack(const G& g, const void* upTo) const noexcept {
  const std::size_t size = static_cast<const std::byte*>(upTo) - g.stackLow;
  rawSyscall(SYS_madvise, g.stackLow, size / pageSize_ * pageSize_, MADV_DONTNEED);
}

void StackPool::trimParked(G& g, Trimmed& result) const noexcept {
  if (g.state.load(std::memory_order_relaxed) != GState::kWaiting || g.idlePasses > kRipe) return;
  if (g.idlePasses < kRipe) {
    ++g.idlePasses;  // may overwrite a reset by an M, which only trims the G early
    result.moreToCome = true;
    return;
  }
  GState expected = GState::kWaiting;
  if (!g.state.compare_exchange_strong(expected, GState::kTrimming)) return;  // [trim-or-wake]
  giveBack(g, g.context);
  g.idlePasses = kRipe + 1;
  g.become<GState::kTrimming, GState::kWaiting>();
  ++result.stacks;
}

StackPool::Trimmed StackPool::trim() noexcept {
  Trimmed result;
  forEach([&](G& g) { trimParked(g, result); });
  for (G* g = nullptr;; ++result.stacks) {
    {
      const std::lock_guard held(lock_);
      if (g != nullptr) cold_.pushFront(*g);
      g = cooling_.popFront();
      if (g == nullptr) {
        cooling_.splice(warm_);
        result.moreToCome |= !cooling_.empty();
        return result;
      }
    }
    giveBack(*g, g->stackHigh + pageSize_ - 1);
  }
}

}  // namespace gort::detail
