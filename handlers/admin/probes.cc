#include "probes.h"

namespace gort::handlers {
namespace {

using http::Request;
using http::Response;

void sendText(Response& response, std::string_view text) {
  response.header("Content-Type", "text/plain; charset=utf-8").send(text);
}

}  // namespace

void addProbes(http::Server& server, const http::Server& observed, const DroppedLines& dropped,
               const std::function<http::Handler(http::Handler)>& wrap) {
  const auto healthz = [](const Request&, Response& response) { sendText(response, "ok\n"); };
  server.route("/healthz", wrap(healthz), {.quick = true});
  server.route("/readyz", wrap(observed.readiness()), {.quick = true});
  server.route("GET /metrics", wrap(metricsHandler(observed, dropped)));
}

}  // namespace gort::handlers
