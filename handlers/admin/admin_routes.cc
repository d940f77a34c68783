#include <gort/handlers/routes.h>

#include <nlohmann/json.hpp>

#include "probes.h"
#include "runtime_counters.h"

namespace gort::handlers {
namespace {

using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

Json idOrNull(int id) { return id < 0 ? Json() : Json(id); }
Json goroutineOrNull(std::uint64_t id) { return id == 0 ? Json() : Json(id); }

Json toJson(const Snapshot& snapshot) {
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
  return {{"goroutines", snapshot.stats.goroutines},
          {"procs", procs},
          {"threads", threads},
          {"queues",
           {{"global", snapshot.globalQueue},
            {"woken", snapshot.wokenQueue},
            {"long_running", snapshot.longRunningQueue}}},
          {"counters", counters}};
}

}  // namespace

void addAdminRoutes(http::Server& admin, const http::Server& observed) {
  admin.route("GET /", [](const Request& request, Response& response) {
    response.status(request.path() == "/" ? 200 : 404)
        .header("Content-Type", "text/plain; charset=utf-8")
        .send("This address serves /metrics, /debug/sched, /healthz and /readyz.\n");
  });
  admin.route("GET /debug/sched", [](const Request&, Response& response) {
    response.header("Content-Type", "application/json").send(toJson(snapshot()).dump() + '\n');
  });
  addProbes(admin, observed);
}

}  // namespace gort::handlers
