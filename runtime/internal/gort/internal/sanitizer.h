// Which sanitizer this build has, and how to tell TSan of an ordering that it cannot see.
#pragma once

#ifdef __has_feature
#define GORT_HAS_FEATURE(name) __has_feature(name)
#else
#define GORT_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || GORT_HAS_FEATURE(address_sanitizer)
#define GORT_ASAN 1
#include <sanitizer/asan_interface.h>
#else
#define GORT_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || GORT_HAS_FEATURE(thread_sanitizer)
#define GORT_TSAN 1
#include <sanitizer/tsan_interface.h>
#else
#define GORT_TSAN 0
#endif

namespace gort::detail {

inline constexpr bool kSanitized = GORT_ASAN + GORT_TSAN > 0;

/// Call these around something that the kernel orders, such as a raw send and its receive.
inline void tellRelease([[maybe_unused]] void* token) noexcept {
#if GORT_TSAN
  __tsan_release(token);
#endif
}
inline void tellAcquire([[maybe_unused]] void* token) noexcept {
#if GORT_TSAN
  __tsan_acquire(token);
#endif
}

}  // namespace gort::detail
