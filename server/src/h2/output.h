// Frames on their way to the socket, those of many streams in one write.
#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "block_pool.h"
#include "transport.h"

namespace gort::http::detail::h2 {

/// It has no memory while it is empty.
class Output {
 public:
  /// A frame of the size that we send, with its header.
  static constexpr std::size_t kLargestPiece = (std::size_t{16} << 10) + 9;

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  bool full() const noexcept { return size_ + kLargestPiece > kBlocks * kSmallestBlock; }

  /// kLargestPiece at most since it was last seen not to be full(). Throws: std::bad_alloc.
  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      Block& block = blocks_[size_ / kSmallestBlock];
      const std::size_t used = size_ % kSmallestBlock;
      if (used == 0) block = Block(kSmallestBlock);
      const std::size_t size = bytes.copy(block.data() + used, kSmallestBlock - used);
      bytes.remove_prefix(size);
      size_ += size;
    }
  }

  /// Waits.
  Result<> sendTo(Transport& transport) const {
    std::array<std::string_view, kBlocks> parts;
    for (std::size_t at = 0, i = 0; at < size_; at += kSmallestBlock, ++i) {
      parts[i] = {blocks_[i].data(), std::min(size_ - at, kSmallestBlock)};
    }
    return transport.writeAll(parts);
  }

 private:
  static constexpr std::size_t kBlocks = 4;

  std::array<Block, kBlocks> blocks_;
  std::size_t size_ = 0;
};

}  // namespace gort::http::detail::h2
