#include "encoding.h"

#include <gort/internal/http_text.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/locale/utf.hpp>

#include "content_type.h"

namespace gort::handlers {
namespace {

void appendBase64(std::string& text, std::string_view bytes) {
  constexpr std::size_t kPiece = std::size_t{3} << 20;  // OpenSSL counts in an int
  std::size_t size = text.size();
  text.resize(size + (bytes.size() + 2) / 3 * 4 + 1);  // it ends each piece with a NUL
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    const std::string_view piece = bytes.substr(at, kPiece);
    size += ::EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&text[size]),
                              reinterpret_cast<const unsigned char*>(piece.data()),
                              static_cast<int>(piece.size()));
  }
  text.resize(size);
}

}  // namespace

bool isUtf8(std::string_view bytes) noexcept {
  namespace utf = boost::locale::utf;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

bool isText(std::string_view bytes) noexcept {
  const auto isOdd = [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r') && c != 0x1b; };
  return std::ranges::none_of(bytes, isOdd) && isUtf8(bytes);
}

std::string hexadecimal(std::string_view bytes) {
  return boost::algorithm::hex_lower(std::string(bytes));
}

std::string percentEncoded(std::string_view bytes, bool (*plain)(char)) {
  std::string encoded;
  for (const char c : bytes) {
    if (plain(c)) {
      encoded += c;
    } else {
      encoded.append("%").append(http::detail::hexDigits(c).data(), 2);
    }
  }
  return encoded;
}

std::string base64(std::string_view bytes) {
  std::string text;
  appendBase64(text, bytes);
  return text;
}

std::string base64ForUrl(std::string_view bytes) {
  std::string text = base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> fromBase64(std::string_view text) {
  constexpr http::detail::AlnumAnd kDigits("+/-_");
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  if (kDigits.prefix(text) < text.size() || text.size() % 4 == 1) return std::nullopt;
  std::string digits(text);
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  digits.resize((digits.size() + 3) / 4 * 4, 'A');  // OpenSSL takes whole groups
  std::string bytes(digits.size(), '\0');
  ::EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                    reinterpret_cast<const unsigned char*>(digits.data()),
                    static_cast<int>(digits.size()));
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

std::string dataUrl(std::string_view bytes, std::string_view type) {
  std::string url = "data:";
  url.append(type.empty() ? kBinaryType : type).append(";base64,");
  appendBase64(url, bytes);
  return url;
}

std::string textOrDataUrl(std::string_view bytes) {
  return isUtf8(bytes) ? std::string(bytes) : dataUrl(bytes);
}

}  // namespace gort::handlers
