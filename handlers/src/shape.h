// How a query asks for an echo to be changed, in fortio's terms.
#pragma once

#include <gort/http.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gort::handlers {

/// The outcome for one request, after chance has chosen among weighted values.
struct Shape {
  std::chrono::nanoseconds delay{0};
  int status = 200;
  /// Random bytes, in place of the echo.
  std::optional<std::uint64_t> size;
  std::vector<http::Param> headers;
  bool close = false;
};

/// What becomes of a value that does not look like a shape, as in `/orders?status=open`.
enum class Foreign : bool { kRefuse, kIgnore };

/// Whether the query has a parameter of a shape. Does not allocate.
bool asksForShape(std::string_view query) noexcept;

/// The headers that it asks for, but for those that are malformed.
std::vector<http::Param> headersOfShape(std::string_view query);

/// Throws: http::Error 400 for a bad value.
Shape drawShape(std::string_view query, Foreign foreign);

}  // namespace gort::handlers
