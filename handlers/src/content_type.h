#pragma once

#include <string_view>

namespace gort::handlers {

/// By the path's extension, in any letter case; application/octet-stream if it is unknown.
std::string_view contentTypeOf(std::string_view path) noexcept;

}  // namespace gort::handlers
