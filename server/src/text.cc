#include <gort/internal/http_text.h>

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
