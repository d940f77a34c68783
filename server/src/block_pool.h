// Memory for requests in flight.
//
// Not chosen: malloc. A preempted goroutine may own its lock, and the echo must not wait for it.
#pragma once

#include <cstddef>
#include <utility>

namespace gort::http::detail {

inline constexpr std::size_t kSmallestBlock = std::size_t{64} << 10;
inline constexpr std::size_t kLargestCachedBlock = std::size_t{16} << 20;
/// The pool keeps at most this much in blocks of the smallest size, and in all the others.
inline constexpr std::size_t kSmallCacheBytes = std::size_t{64} << 20;
inline constexpr std::size_t kLargeCacheBytes = std::size_t{128} << 20;

/// Page-aligned memory from the pool, to which it returns. A page costs nothing until touched.
class Block {
 public:
  Block() noexcept = default;
  /// At least `size` bytes. Throws: std::bad_alloc.
  explicit Block(std::size_t size);
  ~Block();
  Block(Block&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }

  char* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Bytes that the pool holds for reuse.
std::size_t cachedBytes() noexcept;

}  // namespace gort::http::detail
