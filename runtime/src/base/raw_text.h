#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <string_view>

namespace gort::detail {

/// A short text built without the allocator, for signal handlers and sysmon. The excess is cut off.
class RawText {
 public:
  RawText& operator<<(std::string_view part) noexcept {
    size_ += part.copy(bytes_.data() + size_, kCapacity - size_);
    bytes_[size_] = '\0';
    return *this;
  }
  RawText& operator<<(std::integral auto number) noexcept {
    char digits[24];
    const char* end = std::to_chars(std::begin(digits), std::end(digits), number).ptr;
    return *this << std::string_view(digits, end - digits);
  }

  std::string_view view() const noexcept { return {bytes_.data(), size_}; }
  const char* cString() const noexcept { return bytes_.data(); }

 private:
  static constexpr std::size_t kCapacity = 255;
  std::array<char, kCapacity + 1> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace gort::detail
