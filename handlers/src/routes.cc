#include <gort/handlers/routes.h>
#include <unistd.h>

#include <climits>
#include <memory>

#include "admission.h"
#include "cors.h"
#include "grpc/grpc.h"
#include "handlers.h"
#include "httpbin/httpbin.h"

namespace gort::handlers {
namespace {

std::string hostName() {
  char name[HOST_NAME_MAX + 1] = "";
  ::gethostname(name, HOST_NAME_MAX);
  return name;
}

}  // namespace

void addEchoes(http::Server& server, const std::shared_ptr<const Site>& site) {
  const auto elsewhere = [site](const http::Request& request, http::Response& response) {
    if (grpc::isCall(request)) return grpc::refuseUnknown(request, response);
    echoBodyOrHead(*site, request, response);
  };
  const auto echo = [site](const http::Request& request, http::Response& response) {
    echoBody(*site, request, response);
  };
  // Both start before the body is in: a call of gRPC may wait for our answer first.
  server.route("/", elsewhere, {.quick = true, .stream = true});
  server.route("/echo", echo, {.quick = true, .stream = true, .maxBody = SIZE_MAX});
}

void addRoutes(http::Server& server, const Settings& settings) {
  const auto site = std::make_shared<const Site>(
      Site{hostName(), settings.name, settings.redirectHosts, server.drainToken()});
  const Admission computing(settings.maxCpuRequests, "/cpu", "--max-cpu-requests");
  const Admission blocked(settings.maxBlockingRequests, "/block and /disk",
                          "--max-blocking-requests");
  addEchoes(server, site);
  server.route("/cpu", forAnyOrigin(computing.guard(cpuHandler())));
  server.route("/block", forAnyOrigin(blocked.guard(block)));
  server.route("/disk", forAnyOrigin(blocked.guard(diskHandler(settings.scratch))));
  server.route("GET " + std::string(kFilesPrefix), filesHandler(settings.root, settings.dotfiles));
  server.route("GET /files", redirectToDirectory);
  for (const std::string_view path : {"/ws", "/websocket/echo"}) {  // the second is go-httpbin's
    server.route(path, forAnyOrigin(webSocketHandler(server.drainToken())));
  }
  httpbin::addRoutes(server, site);
  grpc::addRoutes(server, site, computing);
  server.route("/healthz", http::Server::liveness(), {.quick = true});
  server.route("/readyz", server.readiness(), {.quick = true});
}

}  // namespace gort::handlers
