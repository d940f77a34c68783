// The text files of page/, which embed.cmake puts into the binary.
#pragma once

#include <span>
#include <string_view>

namespace gort::handlers {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

std::span<const PageFile> pageFiles() noexcept;

}  // namespace gort::handlers
