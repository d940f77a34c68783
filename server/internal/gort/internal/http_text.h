// Character classes and escapes. None of it looks at the locale.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gort::http::detail {

/// In a query or a form.
inline constexpr std::size_t kMostParams = 100'000;

/// A set of bytes: the ASCII letters and digits, and those given.
class AlnumAnd {
 public:
  constexpr explicit AlnumAnd(std::string_view others) {
    for (int c = 0; c < 26; ++c) has_['a' + c] = has_['A' + c] = true;
    for (int c = 0; c < 10; ++c) has_['0' + c] = true;
    for (const char c : others) has_[static_cast<unsigned char>(c)] = true;
  }
  constexpr bool has(char c) const { return has_[static_cast<unsigned char>(c)]; }
  /// The length of the longest prefix made of these bytes.
  constexpr std::size_t prefix(std::string_view text) const {
    std::size_t size = 0;
    while (size < text.size() && has(text[size])) ++size;
    return size;
  }

 private:
  std::array<bool, 256> has_{};
};

inline constexpr AlnumAnd kTokenChars("!#$%&'*+-.^_`|~");

constexpr bool isToken(std::string_view text) {
  return !text.empty() && kTokenChars.prefix(text) == text.size();
}
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isBlank(char c) { return c == ' ' || c == '\t'; }
constexpr bool isLineEnd(char c) { return c == '\r' || c == '\n'; }
constexpr bool isAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool isControl(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }
constexpr char toLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

[[gnu::always_inline]] constexpr bool equalsIgnoreCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) {
           return x == y || toLower(x) == toLower(y);
         });
}

/// Whether it holds no control character but tabs.
bool isFieldValue(std::string_view text) noexcept;

/// The two upper-case hexadecimal digits of a byte.
constexpr std::array<char, 2> hexDigits(char c) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const auto byte = static_cast<unsigned char>(c);
  return {kDigits[byte >> 4], kDigits[byte & 15]};
}

enum class Plus : bool { kStays, kIsSpace };

/// Decodes into `out`, which has room for `text`. Returns the size, or nothing for a broken escape.
std::optional<std::size_t> percentDecode(std::string_view text, Plus plus, char* out) noexcept;

/// Spells control characters, the C1 range of UTF-8 included, as \xNN.
std::string printable(std::string_view text);

}  // namespace gort::http::detail
