// The machinery behind blocking() and pure(). Not part of the API.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace gort::detail {

struct G;

/// What the runtime has learnt about one use of blocking().
struct BlockingSite {
  std::atomic<std::uint8_t> briefScore{0};
  std::atomic<std::uint8_t> slowCalls{0};   // in a row
  std::atomic<std::uint8_t> quickCalls{0};  // in a row, up to its maximum
};

class BlockingRegion {
 public:
  explicit BlockingRegion(BlockingSite& site) noexcept;
  ~BlockingRegion();
  BlockingRegion(const BlockingRegion&) = delete;
  BlockingRegion& operator=(const BlockingRegion&) = delete;

 private:
  BlockingSite& site_;
  G* g_;
};

class PureRegion {
 public:
  PureRegion() noexcept;
  ~PureRegion();
  PureRegion(const PureRegion&) = delete;
  PureRegion& operator=(const PureRegion&) = delete;

 private:
  G* g_;
};

/// Keeps the optimiser from moving work between a pure region and its surroundings.
template <class F>
[[gnu::noinline]] decltype(auto) callOutOfLine(F&& f) {
  asm volatile("" ::: "memory");
  return std::forward<F>(f)();
}

}  // namespace gort::detail
