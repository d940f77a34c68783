#include "json.h"

#include <nlohmann/json.hpp>
#include <string>

namespace gort::handlers {
namespace {

using Json = nlohmann::ordered_json;

void send(http::Response& response, const Json& json) {
  response.header("Content-Type", "application/json").send(json.dump() + '\n');
}

struct ToJson {
  Json operator()(std::chrono::nanoseconds time) const {
    return static_cast<double>(std::chrono::round<std::chrono::microseconds>(time).count()) / 1000;
  }
  Json operator()(const auto& value) const { return value; }
};

}  // namespace

void sendJson(http::Response& response, std::initializer_list<JsonField> fields) {
  Json json = Json::object();
  for (const auto& [name, value] : fields) json[std::string(name)] = std::visit(ToJson(), value);
  send(response, json);
}

}  // namespace gort::handlers
