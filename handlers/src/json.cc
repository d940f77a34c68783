#include "json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gort::handlers {
namespace {

using Json = nlohmann::ordered_json;

/// The library allocates to destroy a container that is not empty, and ends the process if it
/// cannot. So this tree is built in place, and emptied from its leaves.
class Tree {
 public:
  Tree() = default;
  ~Tree() { empty(root); }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  std::string dump(JsonLayout layout) const {
    const int indent = layout == JsonLayout::kIndented ? 2 : -1;
    return root.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
  }

  Json root;

 private:
  static void empty(Json& json) noexcept {
    if (!json.is_structured()) return;
    for (Json& child : json) empty(child);
    json.clear();
  }
};

/// With room for all its members, since growing would copy and destroy those so far.
Json::object_t& makeObject(Json& json, std::size_t members) {
  json = Json::object();
  auto& object = json.get_ref<Json::object_t&>();
  object.reserve(members);
  return object;
}

void assign(Json& json, const auto& value) { json = value; }

void assign(Json& json, std::chrono::nanoseconds time) {
  json = static_cast<double>(std::chrono::round<std::chrono::microseconds>(time).count()) / 1000;
}

void assign(Json& json, const std::vector<std::string>* list) {
  json = Json::array();
  for (const std::string& value : *list) json.push_back(value);
}

void assign(Json& json, const JsonLists* lists) {
  Json::object_t& object = makeObject(json, lists->size());
  for (const auto& [name, values] : *lists)
    assign(object.emplace_back(name, nullptr).second, &values);
}

void assign(Json& json, const JsonObject* fields) {
  Json::object_t& object = makeObject(json, fields->size());
  for (const auto& [name, value] : *fields) {
    Json& member = object.emplace_back(name, nullptr).second;
    std::visit([&member](const auto& each) { assign(member, each); }, value);
  }
}

/// Takes the parser's events, and keeps only its complaint.
struct FaultFinder {
  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(Json::number_integer_t) { return true; }
  static bool number_unsigned(Json::number_unsigned_t) { return true; }
  static bool number_float(Json::number_float_t, const std::string&) { return true; }
  static bool string(std::string&) { return true; }
  static bool binary(Json::binary_t&) { return true; }
  static bool start_object(std::size_t) { return true; }
  static bool key(std::string&) { return true; }
  static bool end_object() { return true; }
  static bool start_array(std::size_t) { return true; }
  static bool end_array() { return true; }
  bool parse_error(std::size_t position, const std::string&, const Json::exception& error) {
    constexpr std::size_t kLongest = 200;  // it quotes a whole token
    const std::string_view what = error.what();
    // After the exception's name, and after a place that knows of no lines.
    const std::size_t place = what.find("parse error at");
    cause = what.substr(what.find(place < kLongest ? ": " : "] ") + 2, kLongest);
    bytesRead = position;
    return false;
  }

  std::string cause;
  std::size_t bytesRead = 0;
};

/// The parser's complaint quotes everything since the last string or number, and spells out each
/// tab and line end in eight bytes.
std::string withSpacesForWhiteSpace(std::string_view json) {
  std::string text(json);
  bool inString = false;
  bool escaped = false;
  for (char& c : text) {
    if (c == '"' && !escaped) inString = !inString;
    escaped = c == '\\' && !escaped;
    if (!inString && (c == '\n' || c == '\r' || c == '\t')) c = ' ';
  }
  return text;
}

}  // namespace

std::string toJson(const JsonObject& fields, JsonLayout layout) {
  Tree tree;
  assign(tree.root, &fields);
  return tree.dump(layout);
}

std::string toJson(const JsonLists& lists) {
  Tree tree;
  assign(tree.root, &lists);
  return tree.dump(JsonLayout::kIndented);
}

std::string jsonEscaped(std::string_view text) {
  std::string quoted = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  quoted.pop_back();
  quoted.erase(0, 1);
  return quoted;
}

std::optional<std::string> findJsonFault(std::string_view text) {
  // The parser takes the first for the end of the text, and skips the second.
  if (text.find('\0') != std::string_view::npos) return "it holds a NUL";
  if (text.starts_with("\xEF\xBB\xBF")) return "it starts with a byte order mark";
  FaultFinder finder;
  if (Json::sax_parse(withSpacesForWhiteSpace(text), &finder)) return std::nullopt;
  const std::string_view before = text.substr(0, finder.bytesRead - 1);
  return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
         std::to_string(before.size() - before.rfind('\n')) + ": " + finder.cause;
}

void sendJson(http::Response& response, std::initializer_list<JsonField> fields) {
  response.header("Content-Type", "application/json").send(toJson(fields, JsonLayout::kOneLine));
}

}  // namespace gort::handlers
