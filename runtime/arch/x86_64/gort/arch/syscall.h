#pragma once

namespace gort::arch {

/// Returns the kernel's own result: -errno on failure.
inline long syscall(long number, long a, long b, long c, long d, long e, long f) noexcept {
  long result = 0;
  asm volatile("movq %5, %%r10; movq %6, %%r8; movq %7, %%r9; syscall"
               : "=a"(result)
               : "0"(number), "D"(a), "S"(b), "d"(c), "rme"(d), "rme"(e), "rme"(f)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return result;
}

}  // namespace gort::arch
