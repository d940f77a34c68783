#include "routes.h"

#include <gort/internal/argument.h>
#include <gort/trace.h>

#include "guard.h"
#include "json_views.h"
#include "live/routes.h"
#include "metrics.h"
#include "page.h"
#include "requests.h"

namespace gort::admin {
namespace {

constexpr std::chrono::seconds kLongestTrace{60};

void sendSched(const http::Request&, http::Response& response) {
  response.header("Content-Type", "application/json").send(toJsonLine(snapshot()));
}

void sendGoroutines(const http::Request&, http::Response& response) {
  response.header("Content-Type", "text/plain; charset=utf-8").send(dumpGoroutines());
}

std::chrono::nanoseconds traceLength(const http::Request& request) {
  const std::string text = request.param("seconds").value_or("1");
  return http::detail::Argument{"seconds", text}.duration(kLongestTrace);
}

void sendTrace(const http::Request& request, http::Response& response) {
  const auto length = traceLength(request);
  response.header("Content-Type", "application/json")
      .header("Content-Disposition", "attachment; filename=\"gort-trace.json\"");
  writeTrace(length, [&](std::string_view part) { return response.write(part); });
}

}  // namespace

void addRoutes(http::Server& admin, const http::detail::Observed& observed, const Options& options,
               bool loopbackOnly) {
  const Guard guard(options.hosts, loopbackOnly);
  const auto forMonitors = [&](http::Handler handler) {
    return guard.around(std::move(handler), Audience::kMonitors);
  };
  admin.route("/healthz", forMonitors(http::Server::liveness()));
  admin.route("/readyz", forMonitors(observed->readiness()));
  admin.route("GET /metrics", forMonitors(metricsHandler(*observed, options.metrics)));
  admin.route("GET /debug/sched", forMonitors(sendSched));
  admin.route("GET /debug/goroutines", guard.around(sendGoroutines));
  admin.route("GET /debug/requests", guard.around(requestsHandler(observed)));
  admin.route("GET /debug/trace", guard.around(sendTrace));
  admin.route("GET /", guard.around(servePage));
  live::addRoutes(admin, observed, options, guard);
}

}  // namespace gort::admin
