#include <gort/handlers/routes.h>

#include "../admin/probes.h"
#include "admission.h"
#include "handlers.h"
#include "httpbin/httpbin.h"

namespace gort::handlers {
namespace {

constexpr http::RouteOptions kQuick{.quick = true};

}  // namespace

void addRoutes(http::Server& server, const Settings& settings) {
  const Admission computing(settings.maxCpuRequests, "/cpu", "--max-cpu-requests");
  const Admission blocked(settings.maxBlockingRequests, "/block and /disk",
                          "--max-blocking-requests");
  server.route("/", echoBodyOrHead, kQuick);
  server.route("/echo", echoBody, kEcho);
  server.route("/upload", upload, kUpload);
  server.route("/cpu", computing.guard(cpuHandler()));
  server.route("/block", blocked.guard(block));
  server.route("/disk", blocked.guard(diskHandler(settings.scratch)));
  server.route("GET " + std::string(kFilesPrefix), filesHandler(settings.root, settings.dotfiles));
  server.route("GET /files", redirectToDirectory);
  server.route("/ws", webSocketHandler(server.drainToken()));
  server.route("/websocket/echo", webSocketHandler(server.drainToken()));  // as in go-httpbin
  httpbin::addRoutes(server);
  addProbes(server, server, settings.droppedLines);
}

}  // namespace gort::handlers
