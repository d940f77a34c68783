#include "json.h"

#include <nlohmann/json.hpp>
#include <string>

#include "runtime_counters.h"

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

Json idOrNull(int id) { return id < 0 ? Json() : Json(id); }
Json goroutineOrNull(std::uint64_t id) { return id == 0 ? Json() : Json(id); }

}  // namespace

void sendJson(http::Response& response, std::initializer_list<JsonField> fields) {
  Json json = Json::object();
  for (const auto& [name, value] : fields) json[std::string(name)] = std::visit(ToJson(), value);
  send(response, json);
}

void sendJson(http::Response& response, const Snapshot& snapshot) {
  Json procs = Json::array();
  for (const Snapshot::Proc& p : snapshot.procs) {
    procs.push_back({{"id", p.id},
                     {"state", p.state},
                     {"thread", idOrNull(p.thread)},
                     {"goroutine", goroutineOrNull(p.goroutine)},
                     {"queued", p.queued},
                     {"timers", p.timers},
                     {"dispatches", p.dispatches}});
  }
  Json threads = Json::array();
  for (const Snapshot::Thread& m : snapshot.threads) {
    threads.push_back({{"id", m.id},
                       {"tid", m.tid},
                       {"state", m.state},
                       {"proc", idOrNull(m.proc)},
                       {"goroutine", goroutineOrNull(m.goroutine)}});
  }
  Json counters = {{"switches", snapshot.stats.switches}, {"holds", snapshot.stats.holds}};
  for (const RuntimeCounter& counter : kRuntimeCounters) {
    counters[counter.name] = snapshot.stats.*counter.field;
  }
  send(response, {{"goroutines", snapshot.stats.goroutines},
                  {"procs", procs},
                  {"threads", threads},
                  {"queues",
                   {{"global", snapshot.globalQueue},
                    {"woken", snapshot.wokenQueue},
                    {"long_running", snapshot.longRunningQueue}}},
                  {"counters", counters}});
}

}  // namespace gort::handlers
