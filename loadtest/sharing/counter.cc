// Counts how a program's Ps share memory, into the file `sharing.counts`, which
// scenarios/sharing.py reads while it runs. The compiler calls these hooks in place of TSan's.
//
// Memory below the break is common to all connections: static data and all that malloc gives.
// Above it lie the stacks, Gs, poll descriptors and buffers, which have one user at a time.
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/sched.h"

namespace {

using Word = std::uint64_t;

constexpr int kLineBits = 6;
constexpr int kPageBits = 12;
constexpr int kWriterBits = 16;
// In accesses: a hundred requests or more, each of which runs much of the kernel as well.
constexpr Word kColdAfter = 100'000;

struct Writes {
  Word key;  // the line, then the P plus one, or 0 for a thread that has none
  Word count;
  Word locks;
  Word site;
};

struct Counts {
  Word coldLines;
  Word coldPages;
  Word atomics;
  Word accesses;
  std::array<Writes, 1 << 20> table;
};

using LastTouched = std::array<Word, 1 << 22>;

Counts* counts = nullptr;
LastTouched* lines = nullptr;
LastTouched* pages = nullptr;

template <class T>
T* map(int flags, int fd) {
  void* memory = ::mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, flags, fd, 0);
  if (memory == MAP_FAILED) std::abort();
  return static_cast<T*>(memory);
}

Word add(Word& count) { return std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed); }

std::size_t placeOf(Word key, std::size_t places) {
  return (key * 0x9e3779b97f4a7c15 >> 32) % places;
}

void touch(LastTouched& last, Word unit, Word now, Word& cold) {
  const std::atomic_ref at(last[placeOf(unit, last.size())]);
  if (at.load(std::memory_order_relaxed) + kColdAfter < now) add(cold);
  at.store(now, std::memory_order_relaxed);
}

// Only on one P. With more, these counts would be the most shared memory of all.
void noteAccess(const volatile void* address) {
  const gort::detail::M* m = gort::detail::currentM();
  if (m == nullptr || m->sched.procs.count() > 1) return;
  const std::atomic_ref accesses(counts->accesses);
  const Word now = accesses.load(std::memory_order_relaxed) + 1;
  accesses.store(now, std::memory_order_relaxed);
  touch(*lines, reinterpret_cast<Word>(address) >> kLineBits, now, counts->coldLines);
  touch(*pages, reinterpret_cast<Word>(address) >> kPageBits, now, counts->coldPages);
}

// Flat, or the linker might choose an instrumented copy of what it calls.
[[gnu::flatten]] void noteWrite(const volatile void* address, void* site, bool locks = false) {
  noteAccess(address);
  const gort::detail::M* m = gort::detail::currentM();
  const bool isOwnM = m != nullptr && address >= m && address < m + 1;
  if (counts == nullptr || isOwnM || address >= ::sbrk(0)) return;
  const gort::detail::P* p = m != nullptr ? m->p.get() : nullptr;
  const Word key =
      reinterpret_cast<Word>(address) >> kLineBits << kWriterBits | (p != nullptr ? p->id + 1 : 0);
  auto& table = counts->table;
  for (std::size_t tries = 0; tries < table.size(); ++tries) {
    Writes& writes = table[(placeOf(key, table.size()) + tries) % table.size()];
    const std::atomic_ref place(writes.key);
    Word seen = place.load(std::memory_order_relaxed);
    if (seen == 0 && place.compare_exchange_strong(seen, key)) seen = key;
    if (seen != key) continue;
    add(writes.count);
    if (locks) add(writes.locks);
    return std::atomic_ref(writes.site)
        .store(reinterpret_cast<Word>(site), std::memory_order_relaxed);
  }
  gort::detail::fatal("the table of shared writes is full");
}

// Every lock in gort but its Mutex is a word of up to 32 bits that is swapped from 0.
template <class T>
T noteUpdate(volatile T* address, void* site, T before, bool takes = false) {
  if (counts != nullptr) add(counts->atomics);
  noteWrite(address, site, takes && before == 0 && sizeof(T) <= 4);
  return before;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-*): TSan's names
#define SITE __builtin_return_address(0)
#define HOOK extern "C" [[gnu::flatten]]

HOOK void __tsan_init() {
  if (counts != nullptr) return;
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_MAX, 0);
  const int fd = ::open("sharing.counts", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (::ftruncate(fd, sizeof(Counts)) != 0) std::abort();
  lines = map<LastTouched>(MAP_PRIVATE | MAP_ANONYMOUS, -1);
  pages = map<LastTouched>(MAP_PRIVATE | MAP_ANONYMOUS, -1);
  counts = map<Counts>(MAP_SHARED, fd);
}

#define PLAIN(size, ...)                                                              \
  HOOK void __tsan_read##size(void* at __VA_OPT__(, __VA_ARGS__)) { noteAccess(at); } \
  HOOK void __tsan_write##size(void* at __VA_OPT__(, __VA_ARGS__)) { noteWrite(at, SITE); }
PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)
PLAIN(_range, std::size_t)
HOOK void __tsan_vptr_update(void* at, void*) { noteWrite(at, SITE); }

#define FETCH(bits, T, name)                                                         \
  HOOK T __tsan_atomic##bits##_fetch_##name(volatile T* at, T value, int) {          \
    return noteUpdate(at, SITE, __atomic_fetch_##name(at, value, __ATOMIC_SEQ_CST)); \
  }
#define SWAP(bits, T, name)                                                                      \
  HOOK bool __tsan_atomic##bits##_compare_exchange_##name(volatile T* at, T* seen, T value, int, \
                                                          int) {                                 \
    const bool done =                                                                            \
        __atomic_compare_exchange_n(at, seen, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    noteUpdate(at, SITE, *seen, done&& value != 0);                                              \
    return done;                                                                                 \
  }
#define ATOMIC(bits, T)                                                                        \
  HOOK T __tsan_atomic##bits##_load(const volatile T* at, int) {                               \
    return noteAccess(at), __atomic_load_n(at, __ATOMIC_SEQ_CST);                              \
  }                                                                                            \
  HOOK void __tsan_atomic##bits##_store(volatile T* at, T value, int) {                        \
    noteWrite(at, SITE);                                                                       \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                             \
  }                                                                                            \
  HOOK T __tsan_atomic##bits##_exchange(volatile T* at, T value, int) {                        \
    return noteUpdate(at, SITE, __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST), value != 0); \
  }                                                                                            \
  FETCH(bits, T, add)                                                                          \
  FETCH(bits, T, sub)                                                                          \
  FETCH(bits, T, and)                                                                          \
  FETCH(bits, T, or) FETCH(bits, T, xor) SWAP(bits, T, strong) SWAP(bits, T, weak)
ATOMIC(8, std::uint8_t)
ATOMIC(16, std::uint16_t)
ATOMIC(32, std::uint32_t)
ATOMIC(64, std::uint64_t)
HOOK void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
HOOK void __tsan_atomic_signal_fence(int) {}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-*)
