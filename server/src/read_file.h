#pragma once

#include <gort/go.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <span>

namespace gort::http::detail {

/// 0 at the file's end, and for a failure. Waits.
inline std::size_t readFile(int file, std::uint64_t offset, std::span<char> into) {
  return blocking([&]() -> std::size_t {
    for (;;) {
      const ssize_t size = ::pread(file, into.data(), into.size(), static_cast<off_t>(offset));
      if (size >= 0 || errno != EINTR) return std::max<ssize_t>(size, 0);
    }
  });
}

}  // namespace gort::http::detail
