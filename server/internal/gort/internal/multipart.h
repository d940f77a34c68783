// multipart/form-data, RFC 7578. Not chosen: a mail library such as GMime, which brings all of
// GLib.
#pragma once

#include <gort/internal/memory_budget.h>

#include <string>
#include <string_view>
#include <vector>

namespace gort::http::detail {

struct Part {
  std::string name;
  bool isFile = false;
  std::string_view content;  ///< A view into the body.
};

/// Lines may end in a bare LF. Parts without a name are left out.
/// Throws: Error 400 for a body that is malformed or has too many parts, or as `memory` does.
std::vector<Part> parseMultipart(std::string_view contentType, std::string_view body,
                                 Reservation& memory);

}  // namespace gort::http::detail
