#pragma once

#include <string_view>

namespace gort::http::detail {

/// The registered phrase, such as `Not Found`; empty for a status that has none.
std::string_view reasonPhrase(int status) noexcept;

}  // namespace gort::http::detail
