// JSON replies. The JSON library is slow to compile, so only json.cc includes it.
#pragma once

#include <gort/http.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace gort::handlers {

struct JsonField {
  std::string_view name;
  /// A duration is written in milliseconds.
  std::variant<std::string_view, bool, std::uint64_t, double, std::chrono::nanoseconds> value;
};

/// Sends one flat object, with its fields in the given order. Waits.
void sendJson(http::Response& response, std::initializer_list<JsonField> fields);

}  // namespace gort::handlers
