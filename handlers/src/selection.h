// Which bytes of a file a request gets, by its conditions and its range: RFC 9110, 13.2.2 and 14.
#pragma once

#include <gort/http.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace gort::handlers {

struct Selection {
  int status = 200;  ///< Or 206, 304, 412 or 416.
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

struct Validators {
  std::string_view etag;                ///< With its quotes.
  std::string_view lastModified;        ///< Empty if there is no such date,
  std::chrono::sys_seconds modified{};  ///< which this is too.
};

/// For a GET or a HEAD. A malformed date or range is ignored, and so are several ranges.
Selection selectBytes(const http::Request& request, const Validators& version, std::uint64_t size);

/// For `bytes=` and one range: 206 or 416. Nothing if it is malformed.
std::optional<Selection> selectRange(std::string_view range, std::uint64_t size) noexcept;

/// The header's value, for a 206 or a 416.
std::string contentRange(const Selection& selection, std::uint64_t size);

}  // namespace gort::handlers
