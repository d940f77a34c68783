#pragma once

#include <string_view>

namespace gort::handlers {

inline constexpr std::string_view kBinaryType = "application/octet-stream";

/// By the path's extension, in any letter case; kBinaryType if it is unknown.
std::string_view contentTypeOf(std::string_view path) noexcept;

}  // namespace gort::handlers
