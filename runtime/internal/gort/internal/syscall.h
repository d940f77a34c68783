// System calls that bypass errno, which is the goroutine's own and may change threads.
#pragma once

#include <gort/arch/syscall.h>
#include <sys/syscall.h>

#include <cstddef>
#include <type_traits>

namespace gort::detail {

template <class T>
long toWord(T value) noexcept {
  if constexpr (std::is_null_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

/// Returns -errno on failure.
template <class... Args>
long rawSyscall(long number, Args... args) noexcept {
  const long words[6] = {toWord(args)...};
  return arch::syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

}  // namespace gort::detail
