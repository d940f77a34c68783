// The computation that the cases share. go/cases.go has the same.
#pragma once

#include <cstdint>

namespace micro {

/// A chain of dependent xorshift steps: no calls, no memory, nothing to vectorise.
inline std::uint64_t churn(std::uint64_t x, int steps) noexcept {
  for (int i = 0; i < steps; ++i) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
  }
  return x;
}

}  // namespace micro
