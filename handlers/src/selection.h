// Which bytes of a file a request gets, by its conditions and its range: RFC 9110, 13.2.2 and 14.
#pragma once

#include <gort/http.h>

#include <cstdint>

#include "file_version.h"

namespace gort::handlers {

struct Selection {
  int status = 200;  ///< Or 206, 304, 412 or 416.
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

/// For a GET or a HEAD. A malformed date or range is ignored, and so are several ranges.
Selection selectBytes(const http::Request& request, const FileVersion& version, std::uint64_t size);

}  // namespace gort::handlers
