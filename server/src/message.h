#pragma once

#include <gort/http.h>

#include <span>
#include <string>
#include <string_view>

namespace gort::http::detail {

class MemoryBudget;

/// A parsed request. The views point into its parser.
struct Message {
  std::string_view method;
  std::string_view target;
  std::string_view path;  ///< Decoded; `*` for OPTIONS *.
  std::string_view query;
  std::string_view head;
  std::string_view body;
  std::span<const Header> headers;
  MemoryBudget* budget = nullptr;  ///< Which it counts against.
  bool http10 = false;
  bool keepAlive = false;

  std::string_view version() const noexcept { return http10 ? "HTTP/1.0" : "HTTP/1.1"; }
};

/// Why a request gets no handler. The connection closes after it.
struct Refusal {
  int status = 0;
  std::string cause;
};

}  // namespace gort::http::detail
