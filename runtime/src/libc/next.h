// Finds the definition that one of ours stands in front of.
#pragma once

#include <gort/internal/sanitizer.h>

#include <array>
#include <atomic>

#include "libc/functions.h"

// A program's own definition wins. But a sanitizer's is weak too, and ours must come first.
#if GORT_ASAN || GORT_TSAN
#define GORT_IN_FRONT extern "C" [[gnu::visibility("default")]]
#else
#define GORT_IN_FRONT extern "C" [[gnu::visibility("default"), gnu::weak]]
#endif

#define GORT_NEXT(name) \
  reinterpret_cast<decltype(&::name)>(::gort::detail::nextOf(::gort::detail::LibcFunction::name))

namespace gort::detail {

enum class LibcFunction : std::uint8_t {
#define GORT_X(name, alias) name,  // NOLINT(readability-identifier-naming)
  GORT_LIBC_FUNCTIONS(GORT_X)
#undef GORT_X
      kCount
};

using AnyFunction = void (*)();

inline constinit std::array<std::atomic<AnyFunction>, static_cast<int>(LibcFunction::kCount)>
    nextFunctions{};

/// Finds them all, since dlsym takes a lock. run() calls it, but so may any code before that.
[[gnu::cold]] void findNextFunctions() noexcept;

inline AnyFunction nextOf(LibcFunction function) noexcept {
  const std::atomic<AnyFunction>& next = nextFunctions[static_cast<int>(function)];
  if (next.load(std::memory_order_relaxed) == nullptr) findNextFunctions();
  return next.load(std::memory_order_relaxed);
}

// Naming these takes their files out of the archive, whatever else is linked.
void linkLocks() noexcept;
void watchForks() noexcept;

/// Call it before the first M starts.
inline void standInFrontOfLibc() noexcept {
  linkLocks();
  watchForks();
  findNextFunctions();
}

}  // namespace gort::detail
