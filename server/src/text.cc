#include <gort/internal/http_text.h>

#include <cstdint>
#include <cstring>

namespace gort::http::detail {
namespace {

int hexValue(char c) noexcept {
  if (isDigit(c)) return c - '0';
  const char lower = toLower(c);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool isC1Control(std::string_view text) noexcept {
  return text.size() >= 2 && text[0] == '\xC2' && (text[1] & 0xE0) == 0x80;
}

}  // namespace

std::optional<std::size_t> percentDecode(std::string_view text, Plus plus, char* out) noexcept {
  std::size_t size = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out[size++] = text[i] == '+' && plus == Plus::kIsSpace ? ' ' : text[i];
      continue;
    }
    if (text.size() - i < 3) return std::nullopt;
    const int high = hexValue(text[++i]);
    const int low = hexValue(text[++i]);
    if (high < 0 || low < 0) return std::nullopt;
    out[size++] = static_cast<char>(high * 16 + low);
  }
  return size;
}

bool isFieldValue(std::string_view text) noexcept {
  // Eight bytes at a time, until some byte may be below a space, or DEL.
  constexpr std::uint64_t kEach = 0x0101010101010101;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((((word - kEach * ' ') | (word + kEach)) & kEach * 0x80) != 0) break;
  }
  return std::ranges::none_of(text, [](char c) { return isControl(c) && c != '\t'; });
}

std::string printable(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (isControl(text[i]) || isC1Control(text.substr(i)) ||
        (i > 0 && isC1Control(text.substr(i - 1)))) {
      const auto digits = hexDigits(text[i]);
      out += {'\\', 'x', digits[0], digits[1]};
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace gort::http::detail
