#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>

#include "block_pool.h"

namespace gort::http::detail {

/// A vector that starts inside its owner and grows into pooled blocks. It initialises nothing, so
/// making one touches none of its storage. Growing throws std::bad_alloc.
template <class T, std::size_t kInline>
requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() noexcept : data_(reinterpret_cast<T*>(inline_)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  T* data() const noexcept { return data_; }
  T* begin() const noexcept { return data_; }
  T* end() const noexcept { return data_ + size_; }
  T& back() const noexcept { return data_[size_ - 1]; }
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::size_t room() const noexcept { return capacity_ - size_; }

  /// The bytes outside its owner that it would take up with `more` items.
  std::size_t footprint(std::size_t more = 0) const noexcept {
    return capacity_ == kInline ? 0 : block_.footprint((size_ + more) * sizeof(T));
  }

  /// Empties it, and returns its block.
  void reset() noexcept {
    if (capacity_ != kInline) block_ = Block();
    data_ = reinterpret_cast<T*>(inline_);
    size_ = 0;
    capacity_ = kInline;
  }

  /// Within the capacity.
  void resize(std::size_t size) noexcept { size_ = size; }

  /// Makes room for `more` items, at least doubling, so that growth takes linear time.
  void makeRoom(std::size_t more) {
    if (more > room()) grow(more);
  }

  /// The two steps of growing, for an owner that has something to do between them.
  Block blockFor(std::size_t more) const {
    return Block(std::max(size_ + more, 2 * capacity_) * sizeof(T));
  }
  void moveTo(Block larger) noexcept {
    std::memcpy(larger.data(), data_, size_ * sizeof(T));
    block_ = std::move(larger);
    data_ = reinterpret_cast<T*>(block_.data());
    capacity_ = block_.size() / sizeof(T);
  }

  void push(const T& item) {
    makeRoom(1);
    new (data_ + size_++) T(item);
  }

  void append(std::span<const T> items) {
    makeRoom(items.size());
    std::copy(items.begin(), items.end(), end());
    size_ += items.size();
  }

 private:
  [[gnu::noinline]] void grow(std::size_t more) { moveTo(blockFor(more)); }

  T* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = kInline;
  Block block_;
  alignas(T) std::byte inline_[kInline * sizeof(T)];
};

}  // namespace gort::http::detail
