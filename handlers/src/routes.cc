#include <gort/handlers/routes.h>

#include "../admin/probes.h"
#include "handlers.h"

namespace gort::handlers {
namespace {

using http::Request;
using http::Response;

constexpr http::RouteOptions kQuick{.quick = true};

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

}  // namespace gort::handlers
