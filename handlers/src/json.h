// JSON. The JSON library is slow to compile, so only json.cc includes it.
#pragma once

#include <gort/http.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gort::handlers {

/// An object of arrays of strings.
using JsonLists = std::map<std::string, std::vector<std::string>>;

struct JsonField;
using JsonObject = std::vector<JsonField>;

struct JsonField {
  std::string_view name;
  /// A duration is written in milliseconds, and a byte that is not UTF-8 as U+FFFD.
  std::variant<std::string_view, bool, std::uint64_t, double, std::chrono::nanoseconds,
               const JsonLists*, const JsonObject*, const std::vector<std::string>*>
      value;
};

enum class JsonLayout : bool { kOneLine, kIndented };

/// One object, with its fields in the given order, and a line feed.
std::string toJson(const JsonObject& fields, JsonLayout layout);
/// Indented.
std::string toJson(const JsonLists& lists);

/// What stands between the quotes of a JSON string.
std::string jsonEscaped(std::string_view text);

/// Why the text is not JSON, if it is not. Builds no tree, and takes no stack for nesting.
std::optional<std::string> findJsonFault(std::string_view text);
/// It takes at most this many times the text's size in memory.
inline constexpr std::size_t kJsonCheckFactor = 8;

/// Sends one object on one line. Waits.
void sendJson(http::Response& response, std::initializer_list<JsonField> fields);

}  // namespace gort::handlers
