#include <gort/handlers/routes.h>

#include "handlers.h"
#include "json.h"

namespace gort::handlers {
namespace {

using http::Request;
using http::Response;

constexpr http::RouteOptions kQuick{.quick = true};

void sendText(Response& response, std::string_view text) {
  response.header("Content-Type", "text/plain; charset=utf-8").send(text);
}

void addProbes(http::Server& server, const http::Server& observed) {
  const auto healthz = [](const Request&, Response& response) { sendText(response, "ok\n"); };
  const auto readyz = [&observed](const Request&, Response& response) {
    const bool ready = !observed.draining();
    sendText(response.status(ready ? 200 : 503), ready ? "ready\n" : "draining\n");
  };
  server.route("/healthz", healthz, kQuick);
  server.route("/readyz", readyz, kQuick);
  server.route("GET /metrics", metricsHandler(observed));
}

}  // namespace

void addRoutes(http::Server& server, const Settings& settings) {
  server.route("/", echoBodyOrHead, kQuick);
  server.route("/echo", echoBody, kQuick);
  server.route("/cpu", cpuHandler());
  server.route("/block", block);
  server.route("/disk", diskHandler(settings.scratch));
  server.route("GET " + std::string(kFilesPrefix), filesHandler(settings.root));
  server.route("GET /files", [](const Request&, Response& response) {
    response.status(301).header("Location", kFilesPrefix);
  });
  addProbes(server, server);
}

void addAdminRoutes(http::Server& admin, const http::Server& observed) {
  admin.route("GET /", [](const Request& request, Response& response) {
    sendText(response.status(request.path() == "/" ? 200 : 404),
             "This address serves /metrics, /debug/sched, /healthz and /readyz.\n");
  });
  admin.route("GET /debug/sched",
              [](const Request&, Response& response) { sendJson(response, snapshot()); });
  addProbes(admin, observed);
}

}  // namespace gort::handlers
