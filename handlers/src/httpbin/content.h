// What a request's body holds, in go-httpbin's terms. It copies as little as it can.
#pragma once

#include <gort/http.h>
#include <gort/internal/memory_budget.h>
#include <gort/internal/multipart.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gort::handlers::httpbin {

/// The views are valid as long as it and the request are.
class Content {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;
  };
  /// By name, and then as they came. A map of lists would take four times the memory.
  using Lists = std::vector<Field>;

  /// Throws: as a Reservation does.
  explicit Content(const http::Request& request);

  /// The type for a data URL, unless the body is text.
  std::optional<std::string_view> binaryType() const noexcept { return binaryType_; }
  /// Empty, or why the body is not what its Content-Type says. It is then only data.
  std::string_view fault() const noexcept { return fault_; }
  const Lists& files() const noexcept { return files_; }
  const Lists& form() const noexcept { return form_; }
  std::string_view json() const noexcept { return json_; }

 private:
  void readMultipart(std::string_view contentType, std::string_view body);
  void readForm(std::string_view body);
  void readJson(std::string_view body);

  http::detail::Reservation memory_;
  std::vector<http::detail::Part> parts_;
  std::string decoded_;
  std::string fault_;
  std::optional<std::string_view> binaryType_;
  Lists files_;
  Lists form_;
  std::string_view json_ = "null";
};

}  // namespace gort::handlers::httpbin
