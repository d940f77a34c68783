#pragma once

#include <gort/internal/nanos.h>

#include <ctime>

namespace gort::detail {

inline Nanos readClock(clockid_t clock) noexcept {
  timespec now{};
  ::clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

inline Nanos nanotime() noexcept { return readClock(CLOCK_MONOTONIC); }

/// Up to a kernel tick behind nanotime(), and several times cheaper.
inline Nanos coarseTime() noexcept { return readClock(CLOCK_MONOTONIC_COARSE); }

/// These two cost a system call.
inline Nanos threadCpuTime() noexcept { return readClock(CLOCK_THREAD_CPUTIME_ID); }
inline Nanos processCpuTime() noexcept { return readClock(CLOCK_PROCESS_CPUTIME_ID); }

inline timespec toTimespec(Nanos time) noexcept { return {time / kSecond, time % kSecond}; }

}  // namespace gort::detail
