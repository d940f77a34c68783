// Bytes as text that JSON and headers can carry.
#pragma once

#include <string>
#include <string_view>

namespace gort::handlers {

bool isUtf8(std::string_view bytes) noexcept;

std::string base64(std::string_view bytes);

/// `data:TYPE;base64,...`, as in RFC 2397. An empty type means application/octet-stream.
std::string dataUrl(std::string_view bytes, std::string_view type = {});

/// UTF-8 as it is, and anything else as a data URL, so that no byte is lost.
std::string textOrDataUrl(std::string_view bytes);

}  // namespace gort::handlers
