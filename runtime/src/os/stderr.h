#pragma once

#include <string_view>

namespace gort::detail {

/// Bypasses stdio, whose lock a held goroutine may own.
void writeToStderr(std::string_view text) noexcept;

}  // namespace gort::detail
