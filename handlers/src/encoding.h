// Bytes as text that JSON and headers can carry.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gort::handlers {

bool isUtf8(std::string_view bytes) noexcept;

/// UTF-8 without the control characters that no text has, such as NUL.
bool isText(std::string_view bytes) noexcept;

/// In lower case.
std::string hexadecimal(std::string_view bytes);

/// With %XX for each byte that is not `plain`.
std::string percentEncoded(std::string_view bytes, bool (*plain)(char));

std::string base64(std::string_view bytes);
/// In the alphabet of RFC 4648, section 5.
std::string base64ForUrl(std::string_view bytes);
/// From either alphabet, padded or not.
std::optional<std::string> fromBase64(std::string_view text);

/// `data:TYPE;base64,...`, as in RFC 2397. An empty type means application/octet-stream.
std::string dataUrl(std::string_view bytes, std::string_view type = {});

/// UTF-8 as it is, and anything else as a data URL, so that no byte is lost.
std::string textOrDataUrl(std::string_view bytes);

}  // namespace gort::handlers
