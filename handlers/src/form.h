// A query or a URL-encoded body, read as a browser would: a % that starts no escape stays a %.
#pragma once

#include <gort/http.h>

#include <string_view>
#include <vector>

#include "params.h"

namespace gort::handlers {

/// A bound on what a field takes besides its text: its strings, and its place in a map of lists.
inline constexpr std::size_t kMemoryPerField = 512;

class Form {
 public:
  /// Throws: http::Error 400 for too many fields.
  explicit Form(std::string_view encoded);

  /// A bound on the memory that decoding takes, and then listing the fields by name.
  static std::size_t memoryFor(std::string_view encoded) noexcept;

  const std::vector<http::Param>& fields() const noexcept { return fields_; }

  /// The first field of that name, or the fallback if it is absent or empty.
  Argument get(std::string_view name, std::string_view fallback = {}) const noexcept;

 private:
  std::vector<http::Param> fields_;
};

}  // namespace gort::handlers
