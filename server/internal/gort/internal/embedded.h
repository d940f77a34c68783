#pragma once

#include <span>
#include <string_view>

namespace gort::http::detail {

/// A file that the build has put into the binary: see deploy/cmake/embed.cmake.
struct Embedded {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace gort::http::detail
