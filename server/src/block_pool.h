// Memory for requests in flight.
//
// Not chosen: malloc. A preempted goroutine may own its lock, and the echo must not wait for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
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
  ~Block() {
    if (data_ != nullptr) release();
  }
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(reused_, other.reused_);
    return *this;
  }

  char* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  /// What it takes up once `used` bytes are written. A large one's last owner may have touched all.
  std::size_t footprint(std::size_t used) const noexcept {
    return reused_ && size_ > kSmallestBlock ? size_ : std::min(used, size_);
  }

 private:
  void release() noexcept;

  char* data_ = nullptr;
  std::size_t size_ = 0;
  bool reused_ = false;
};

/// Bytes that the pool holds for reuse.
std::size_t cachedBytes() noexcept;
/// Those of them that are not in blocks of the smallest size.
std::size_t cachedLargeBytes() noexcept;
/// Frees large blocks until the pool holds at most so many bytes in them. Waits.
void trimLargeBlocks(std::size_t most) noexcept;
/// Counts up for each large block that is handed out.
std::uint64_t largeBlocksTaken() noexcept;

}  // namespace gort::http::detail
