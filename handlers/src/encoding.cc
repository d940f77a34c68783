#include "encoding.h"

#include <openssl/evp.h>

#include <boost/locale/utf.hpp>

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

std::string base64(std::string_view bytes) {
  std::string text;
  appendBase64(text, bytes);
  return text;
}

std::string dataUrl(std::string_view bytes, std::string_view type) {
  std::string url = "data:";
  url.append(type.empty() ? "application/octet-stream" : type).append(";base64,");
  appendBase64(url, bytes);
  return url;
}

std::string textOrDataUrl(std::string_view bytes) {
  return isUtf8(bytes) ? std::string(bytes) : dataUrl(bytes);
}

}  // namespace gort::handlers
